// Draws each [data-chart] in the colours of the theme that is showing.
"use strict";
{
  const colour = (element, name) => {
    element.style.color = `var(${name})`;
    return getComputedStyle(element).color;
  };

  const draw = (slot) => {
    let text = slot.dataset.chart;
    for (const [fixed, name] of Object.entries(JSON.parse(slot.closest(".charts").dataset.palette))) {
      text = text.replaceAll(fixed, colour(slot, name));
    }
    const { data, layout } = JSON.parse(text);
    const [line, surface, ink, quiet] = ["--line", "--surface", "--ink", "--quiet"].map((n) => colour(slot, n));
    for (const axis of ["xaxis", "yaxis"]) {
      layout[axis] = { gridcolor: line, zerolinecolor: line, fixedrange: true, ticklabelstandoff: 3, ...layout[axis] };
    }
    Plotly.react(
      slot,
      data,
      {
        ...layout,
        // The caption above says it, and can wrap.
        title: undefined,
        margin: { ...layout.margin, t: 22 },
        width: slot.clientWidth,
        height: slot.clientHeight,
        font: { family: getComputedStyle(slot).fontFamily, size: 11, color: quiet },
        hoverlabel: { bgcolor: surface, bordercolor: line, font: { color: ink } },
        paper_bgcolor: "rgba(0,0,0,0)",
        plot_bgcolor: "rgba(0,0,0,0)",
      },
      { displayModeBar: false },
    );
    // Paper is narrower than the screen, and nothing is redrawn for it, so the drawing scales.
    for (const svg of slot.querySelectorAll(".main-svg")) {
      svg.setAttribute("viewBox", `0 0 ${slot.clientWidth} ${slot.clientHeight}`);
    }
  };

  const slots = () => document.querySelectorAll("[data-chart]");
  const redraw = () => slots().forEach(draw);
  const sizes = new ResizeObserver((changes) => changes.forEach(({ target }) => target.clientWidth && draw(target)));
  const watch = () => slots().forEach((slot) => sizes.observe(slot));

  watch();
  document.addEventListener("refreshed", watch);
  document.addEventListener("themed", redraw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
}
