// The pictures of the state on screen. Below each are those of the nearest lessons, which a click opens.
import { breakable, html, setAttributes, syncList } from "./dom.js";

export function drawPictures(root, pictures) {
  root.hidden = !pictures.length;
  syncList(root, pictures, ({ name }) => name, ({ name }) => html("figure", {}, html("img", { alt: name, title: name, "data-enlarge": "asked" }), html("div")),
    ({ children: [image, near] }, { uri, similar }) => {
      setAttributes(image, { src: uri });
      syncList(near, similar, ({ id, action }) => `${id} ${action}`, ({ id, action, uri }) =>
        html("button", { "data-search": `id:${id}`, title: "Show this lesson" }, html("img", { src: uri, alt: "" }), breakable(action)));
    });
}
