// The bar at the bottom: play, pause, step, and the slider through time.
import { button, html, icon, part } from "./elements.js";
import { counted } from "./format.js";
import {
  goTo,
  hasWaitingNodes,
  playOrPause,
  preview,
  restart,
  stepOn,
  stopComputing,
} from "./preview.js";
import { listen } from "./store.js";

function summary() {
  const failed = [...preview.nodes.values()].filter((state) => state.error);
  const restless = "Files keep changing; rewind to read them again";
  if (preview.fault || preview.hasRestlessFiles) return preview.fault || restless;
  return failed.length ? `${counted(failed.length, "node")} to mend` : "";
}

export function startTransport() {
  const [playIcon, pauseIcon] = [icon("play"), icon("pause")];
  const play = button("Play or pause (Space)", playOrPause, playIcon, pauseIcon);
  const step = button("Step (.)", stepOn, icon("step"));
  const end = button("Go to the end", () => goTo(preview.total || preview.step), icon("end"));
  const slider = html("input", { type: "range", min: 1, "aria-label": "Step" });
  const count = html("output");
  const status = html("span", { class: "status" });
  const kept = html("small", { class: "kept", title: "Results that need not be computed again" });
  const busy = button("Stop computing", stopComputing, html("i", { class: "spinner" }), "Stop");
  play.classList.add("play");
  busy.classList.add("busy");
  slider.addEventListener("input", () => goTo(slider.valueAsNumber));
  const rewind = button("Rewind, and read the files again", () => restart(), icon("rewind"));
  part("transport").append(rewind, play, step, end, slider, count, status, busy, kept);
  listen(["transport", "results"], () => {
    play.setAttribute("aria-pressed", `${preview.isPlaying}`);
    step.disabled = preview.hasEnded && !hasWaitingNodes();
    end.disabled = preview.hasEnded || !preview.total;
    slider.max = `${preview.total || preview.step}`;
    slider.value = `${preview.step}`;
    slider.disabled = slider.max === "1";
    count.textContent = `Step ${preview.step}${preview.total ? ` of ${preview.total}` : ""}`;
    status.textContent = status.title = summary();
    const megabytes = Math.round(preview.keptBytes / 1e6);
    kept.textContent = megabytes ? `${megabytes} MB kept` : "";
    busy.hidden = !preview.isBusy || preview.isPlaying;
    document.body.setAttribute("aria-busy", `${preview.isBusy}`);
  });
}
