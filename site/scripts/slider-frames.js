// Answers a lab's main slider until Python draws, with frames that the build rendered.

(() => {
  const root = document.documentElement;
  const UNDRAWN_LAB = ":root:not([data-custom-link], [data-restricted]) [data-frames]:not([data-drawn])";

  const loadFrames = biasvariance.runtime.cacheSuccesses(async (file) => {
    const [[, bytes]] = await biasvariance.downloadFiles([{ file }]);
    return JSON.parse(new TextDecoder().decode(bytes));
  });

  function showFrame(lab, slider, { frames, strings }) {
    const getDistance = ({ value }) => Math.abs(value - slider.value);
    const frame = frames.reduce((best, next) => (getDistance(next) < getDistance(best) ? next : best));
    lab.querySelectorAll(".charts figure").forEach((figure, index) => {
      const { title, still } = frame.charts[index];
      figure.querySelector(".still").outerHTML = still.map((stringIndex) => strings[stringIndex]).join("");
      figure.querySelector(".chart-title").textContent = title;
    });
    for (const [selector, html] of Object.entries(frame.html)) lab.querySelector(selector).innerHTML = html;
    slider.ariaValueText = slider.previousElementSibling.textContent = frame.label;
    lab.dataset.frameValue = frame.value;
    delete lab.dataset.changed;
  }

  // If the frames do not load, the lab shows its placeholder until Python draws.
  async function updateLab(lab) {
    const content = lab && (await loadFrames(lab.dataset.frames).catch(() => null));
    if (content && lab.matches(UNDRAWN_LAB) && lab.dataset.changed === "main-slider") {
      showFrame(lab, lab.querySelector(".leading input"), content);
    }
  }

  // A page's first lab loads its frames at once, and the others when the reader reaches for them.
  document.addEventListener("DOMContentLoaded", () => {
    if (root.dataset.runtime !== "waiting") updateLab(document.querySelector(UNDRAWN_LAB));
  });
  for (const type of ["input", "pointerover", "focusin"]) {
    addEventListener(type, ({ target }) => {
      if (target.closest?.(".leading")) updateLab(target.closest(UNDRAWN_LAB));
    });
  }
})();
