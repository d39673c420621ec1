// What a stroke does with each tool. `preview(changes)` shows it; only its end changes the draft.

import * as rings from "./rings.js";

// In pixels of the screen, so that zooming in makes each tool finer.
const GRAB_PX = 18;
const PULL_REACH_PX = 70;
const STEP_PX = 4;
const TAP_PX = 8;
const MOST_POINTS = 1200;

export function makeTools(draft, viewport, preview) {
  const px = (count) => count * viewport.pixel;
  const cancel = () => preview({});
  const redraw = (regions) => draft.change({ regions, redrawn: true });

  const adjust = {
    edgeNear(point) {
      let best;
      draft.now.regions.forEach(({ outline }, number) => {
        const ring = rings.subdivided(outline, Math.max(px(STEP_PX), rings.perimeter(outline) / MOST_POINTS));
        ring.forEach((vertex, index) => {
          const apart = rings.distance(vertex, point);
          if (apart < (best?.apart ?? px(GRAB_PX))) best = { number, ring, index, apart };
        });
      });
      return best;
    },
    press(start) {
      const grabbed = this.edgeNear(start);
      if (!grabbed) return;
      const region = draft.now.regions[grabbed.number];
      const replaced = (changes) => draft.now.regions.map((it) => (it === region ? { ...it, ...changes } : it));
      let outline;
      return {
        move([x, y]) {
          const shift = [x - start[0], y - start[1]];
          const reach = Math.min(px(PULL_REACH_PX) + Math.hypot(...shift) / 2, rings.perimeter(grabbed.ring) / 3);
          outline = rings.pulled(grabbed.ring, grabbed.index, shift, reach).map((it) => viewport.inPhoto(it));
          preview({ regions: replaced({ outline }) });
        },
        end() {
          if (!outline) return;
          outline = rings.tidied(outline);
          const holes = region.holes.filter((hole) => hole.every((it) => rings.contains(outline, it)));
          redraw(replaced({ outline, holes }));
        },
        cancel,
      };
    },
  };

  const draw = {
    points: [],
    press(start) {
      const before = this.points;
      const closes = before.length > 2 && rings.distance(start, before[0]) < px(GRAB_PX);
      const add = (point) => preview({ sketch: (this.points = [...this.points, point]) });
      let traced = false;
      if (!closes) add(start);
      return {
        move: (point) => {
          traced ||= rings.distance(point, start) > px(2 * TAP_PX);
          if (traced && rings.distance(point, this.points.at(-1)) > px(STEP_PX)) add(point);
        },
        // A long wound can be traced in several strokes: only one that nears the start closes it.
        end: () => {
          const gap = rings.distance(this.points[0], this.points.at(-1));
          if (closes || (traced && gap < Math.max(px(GRAB_PX), rings.perimeter(this.points) / 5))) this.finish();
        },
        cancel: () => preview({ sketch: (this.points = before) }),
      };
    },
    finish() {
      const outline = rings.tidied(this.points);
      this.abandon();
      if (rings.area(outline) < px(TAP_PX) ** 2) return;
      draft.add(outline, draft.now.regions.filter((it) => rings.overlap(it.outline, outline)));
    },
    abandon() {
      this.points = [];
      cancel();
    },
  };

  const erase = {
    press(point) {
      const edge = adjust.edgeNear(point);
      const { regions } = draft.now;
      const hit = regions.find((it) => rings.contains(it.outline, point)) ?? regions[edge?.number];
      return hit && { move() {}, end: () => redraw(regions.filter((it) => it !== hit)), cancel };
    },
  };

  const ruler = {
    press(start) {
      const { ruler: placed } = draft.now;
      const grabbed = placed.find((it) => rings.distance(it, start) < px(GRAB_PX));
      const kept = grabbed ? placed.filter((it) => it !== grabbed) : placed.length === 1 ? placed : [];
      let points = [...kept, start];
      preview({ ruler: points });
      return {
        move(point) {
          if (kept.length) points = [...kept, point];
          else if (rings.distance(point, start) > px(TAP_PX)) points = [start, point];
          preview({ ruler: points });
        },
        end: () => draft.change({ ruler: points }),
        cancel,
      };
    },
  };

  return { adjust, draw, erase, ruler };
}
