// A rule in words, whose numbers can be changed where they stand.
import { html, setValue } from "./dom.js";

const fit = (box) => (box.style.width = `${Math.max(box.value.length, 1) + 1.5}ch`);

// `changed` gets all of the numbers, as they have been typed.
export function sentence({ parts, numbers }, changed) {
  const node = html("span", { class: "sentence" });
  const boxFor = (at, index) => {
    if (!changed) return numbers[at];
    const after = String(parts[index + 1] ?? "").split(/[.:;,]/)[0];
    const before = String(parts[index - 1] ?? "").slice(-40);
    return html("input", { type: "search", inputmode: "decimal", maxlength: 30, autocomplete: "off", "data-at": at, "aria-label": `${before} … ${after}`.trim() });
  };
  node.append(...parts.map((part, index) => (typeof part === "number" ? boxFor(part, index) : part)));
  node.numbers = numbers;
  node.addEventListener("input", ({ target }) => {
    showNumbers(node, node.numbers.with(Number(target.dataset.at), target.value));
    changed(node.numbers);
  });
  showNumbers(node, numbers);
  return node;
}

export function showNumbers(node, numbers) {
  node.numbers = numbers;
  for (const box of node.querySelectorAll("input")) setValue(box, numbers[box.dataset.at]), fit(box);
}
