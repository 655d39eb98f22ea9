// The bars between panes. Dragging one, or its arrow keys, resizes the pane before it. A double click undoes that.

const KEY_STEP = 0.04;
const [MIN_SHARE, MAX_SHARE] = [0.1, 0.9];
const KEYS: Record<string, number> = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

/** The style sheet reads `--size` on the pane, as a share of its parent, so that it follows the window. */
export function makeSplitter(bar: HTMLElement): void {
  const [pane, parent] = [bar.previousElementSibling, bar.parentElement];
  if (!(pane instanceof HTMLElement) || !parent) throw new Error("a splitter needs a pane before it");
  const isUpright = bar.ariaOrientation === "vertical";
  const lengthOf = (element: HTMLElement) => (isUpright ? element.offsetWidth : element.offsetHeight);
  const share = () => lengthOf(pane) / (lengthOf(parent) || 1);
  const resize = (wanted: number) => pane.style.setProperty("--size", `${Math.max(MIN_SHARE, Math.min(MAX_SHARE, wanted)) * 100}%`);
  const along = ({ clientX, clientY }: PointerEvent) => (isUpright ? clientX : clientY) / lengthOf(parent);

  let grip = 0;
  bar.addEventListener("pointerdown", (event) => {
    grip = along(event) - share();
    bar.setPointerCapture(event.pointerId);
  });
  bar.addEventListener("pointermove", (event) => bar.hasPointerCapture(event.pointerId) && resize(along(event) - grip));
  bar.addEventListener("dblclick", () => pane.style.removeProperty("--size"));
  bar.addEventListener("keydown", (event) => {
    const direction = KEYS[event.key];
    if (!direction) return;
    event.preventDefault();
    resize(share() + direction * KEY_STEP);
  });
  new ResizeObserver(() => (bar.ariaValueNow = String(Math.round(share() * 100)))).observe(pane);
}
