"use strict";
const data = JSON.parse(document.getElementById("slices").textContent);
const part = (id) => document.getElementById(id);

function draw() {
  const plane = data.planes[part("plane").selectedIndex];
  const slice = plane.slices[part("slice").valueAsNumber];
  const layer = part("layer").selectedIndex;
  part("anatomy").parentElement.style.aspectRatio = plane.aspect;
  part("anatomy").src = slice.anatomy;
  part("overlay").src = slice.layers[layer];
  part("overlay").style.opacity = part("opacity").value;
  part("place").value = slice.place;
  [part("left").textContent, part("right").textContent] = plane.sides;
  part("scale").parentElement.style.visibility = data.layers[layer].limit ? "visible" : "hidden";
  part("low").textContent = "−" + data.layers[layer].limit;
  part("high").textContent = "+" + data.layers[layer].limit;
}

function choosePlane() {
  const count = data.planes[part("plane").selectedIndex].slices.length;
  part("slice").max = count - 1;
  part("slice").value = Math.floor(count / 2);
  draw();
}

for (const layer of data.layers) part("layer").add(new Option(layer.name));
for (const plane of data.planes) part("plane").add(new Option(plane.name));
part("plane-choice").hidden = data.planes.length === 1;
part("scale").src = data.scale;
part("plane").addEventListener("input", choosePlane);
for (const id of ["layer", "slice", "opacity"]) part(id).addEventListener("input", draw);
choosePlane();
