// Puts each name beside its thing, where it covers no other name and, if it can, no other thing.
import { setAttributes } from "./dom.js";

const [LETTER, LINE] = [7.4, 14]; // pixels
const SIDES = [[0, 1], [0, -1], [1, 0], [-1, 0], [0.8, 1], [-0.8, 1], [0.8, -1], [-0.8, -1]];

// The first labels choose first. One that finds no room is hidden.
export function placeLabels(labels, { width, height }) {
  const taken = [];
  const things = labels.map(({ x, y, radius }) => ({ x, y, wide: radius, high: radius }));
  for (const { node, x, y, radius, above } of labels.filter(({ node }) => node.textContent)) {
    const [wide, high] = [(node.textContent.length * LETTER) / 2, LINE / 2];
    const boxes = SIDES.map(([right, down]) => ({ x: x + right * (radius + wide + 4), y: y + down * (radius + 11) * (above ? -1 : 1), wide, high }));
    const isInside = (box) => box.x > wide && box.x < width - wide && box.y > high && box.y < height - high;
    const misses = (others) => (box) => others.every((other) => Math.abs(other.x - box.x) > other.wide + wide || Math.abs(other.y - box.y) > other.high + high);
    const free = boxes.filter(isInside).filter(misses(taken));
    const box = free.find(misses(things)) ?? free[0];
    setAttributes(node, box ? { x: box.x - x, y: box.y - y, visibility: "visible" } : { visibility: "hidden" });
    if (box) taken.push(box);
  }
}
