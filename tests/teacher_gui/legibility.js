// Returns what a reader would find wrong with the page's text: it is cut off, overlaps, or has a number that is noise.
async () => {
  for (let frames = 0; frames < 3; frames++) await new Promise(requestAnimationFrame);
  const SLACK = 1.5;
  const SMALLEST_SCROLLER = 90; // pixels; nobody notices that a smaller box scrolls, unless it is a list
  const faults = [];
  const fault = (what, element, text) => faults.push(`${what} in #${element.closest("[id]")?.id}: ${text.trim().slice(0, 60)}`);
  const isShown = (element) => element.checkVisibility({ visibilityProperty: true });

  // Returns the part of a line that is in view.
  function inView(line, element, text) {
    let { left, right, top, bottom } = line;
    // A line's box has room above and below its letters.
    [top, bottom] = [top + line.height / 5, bottom - line.height / 5];
    let scrolls = false;
    for (let box = element; box !== document.body; box = box.parentElement) {
      const style = getComputedStyle(box);
      if (style.overflowX === "visible" && !box.matches(".card, button")) continue;
      const edge = box.getBoundingClientRect();
      scrolls ||= style.overflowY === "auto" && (edge.height > SMALLEST_SCROLLER || box.matches("ol, ul"));
      const [beside, beyond] = [left < edge.left - SLACK || right > edge.right + SLACK, top < edge.top - SLACK || bottom > edge.bottom + SLACK];
      if (beside || (beyond && !scrolls)) return fault("cut off", element, text), null;
      [top, bottom] = [Math.max(top, edge.top), Math.min(bottom, edge.bottom)];
      if (bottom <= top) return null;
    }
    return { left, right, top, bottom, element, text };
  }

  const lines = [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const { data: text, parentElement: element } = texts.currentNode;
    // The things in a scene may come as close as they like, but not the robots' names. A notice lies over the page.
    if (!text.trim() || !isShown(element) || (element.closest(".scene, #projections svg, #notice, select") && !element.matches(".marker .name"))) continue;
    if (/\de[-+]\d|-0(?![.\d]*[1-9])|\bNaN\b|\bundefined\b/.test(text)) fault("noise", element, text);
    const range = new Range();
    range.selectNodeContents(texts.currentNode);
    const isSplit = ({ 0: word, index }) => (range.setStart(texts.currentNode, index), range.setEnd(texts.currentNode, index + word.length), range.getClientRects().length > 1);
    const boxes = [...range.getClientRects()].filter(({ width }) => width);
    if (boxes.length > 1 && [...text.matchAll(/\b[a-z]{2,14}\b/gi)].some(isSplit)) fault("a word is split", element, text);
    lines.push(...boxes.map((line) => inView(line, element, text)).filter(Boolean));
  }
  const controls = [...document.querySelectorAll("select, input[type=search]")].filter(isShown);
  lines.push(...controls.map((control) => inView(control.getBoundingClientRect(), control, "a control")).filter(Boolean));
  const shared = (a, b, from, to) => Math.min(a[to], b[to]) - Math.max(a[from], b[from]);
  lines.forEach((a, index) => {
    const other = lines.slice(0, index).find((b) => shared(a, b, "left", "right") > SLACK && shared(a, b, "top", "bottom") > SLACK);
    // The deciding row floats over the others while its own place is out of view.
    if (other && !a.element.closest("#readings .deciding")) fault("overlap", a.element, `${a.text} | ${other.text}`);
  });

  const ruler = document.createElement("canvas").getContext("2d");
  for (const control of controls) {
    const { fontWeight, fontSize, fontFamily } = getComputedStyle(control);
    ruler.font = `${fontWeight} ${fontSize} ${fontFamily}`;
    const text = control.selectedOptions?.[0]?.text ?? (control.placeholder || "some text");
    if (ruler.measureText(text).width > control.clientWidth - 20) fault("cut off", control, text);
  }
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
  return [...new Set(faults)];
}
