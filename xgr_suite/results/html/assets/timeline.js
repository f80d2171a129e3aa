// A row for each process, a column for each moment at which something happened.

const ROW = 24;
const CHARACTER = 7.3;

function timeline({ sessions, ticks, wakeUps = [], width = 1080 }) {
  const steps = sessions.flatMap((session) => session.steps);
  const longest = Math.max(...steps.map((step) => step.pid.length + step.name.length));
  const left = Math.min(longest * CHARACTER + 64, width / 2);
  const pitch = (width - left - 190) / Math.max(ticks.length - 1, 1);
  const x = (tick) => left + tick * pitch;

  const rows = [];
  const rowOf = new Map();
  let y = ROW / 2;
  for (const session of sessions) {
    y += ROW + 4;
    rows.push(sessionRow(session, y, width));
    for (const step of session.steps) {
      y += ROW;
      rowOf.set(step.key, y);
      rows.push(processRow(step, y, x, width));
    }
  }
  const height = y + ROW;
  const every = Math.ceil((Math.max(...ticks.map((tick) => tick.length)) * 6.5 + 14) / pitch);
  const grid = ticks.map((label, tick) => tick % every === 0 && svg("g", { class: "tick" },
    svg("path", { d: `M${x(tick)} 22V${height - 6}` }),
    svg("text", { x: x(tick), y: 16 }, label)));
  return svg("svg", { class: "timeline", viewBox: `0 0 ${width} ${height}` },
    grid, rows, wakeUps.map((wakeUp) => wakeUpArrow(wakeUp, x(wakeUp.tick), rowOf)));
}

function sessionRow(session, y, width) {
  return svg("g", { class: "session", transform: `translate(0 ${y})` },
    svg("rect", { y: -ROW / 2, width, height: ROW }),
    svg("text", { x: 12, y: 4 }, session.name, svg("tspan", { dx: 10 }, session.about)));
}

function processRow(step, y, x, width) {
  const [from, to] = step.span.map(x);
  const isAlive = step.outcome === "waiting" || step.outcome === "running";
  const attributes = {
    class: `process ${step.outcome}`,
    transform: `translate(0 ${y})`,
    tabindex: 0,
    role: "button",
    "data-process": step.key,
  };
  return svg("g", attributes,
    svg("rect", { class: "band", y: -ROW / 2, width, height: ROW }),
    svg("text", { x: 12, y: 4, class: "name" }, svg("tspan", {}, `${step.pid} `), step.name),
    svg("path", { class: "wait", d: `M${from} 0H${isAlive ? width - 180 : to}` }),
    svg("circle", { cx: to, r: 5 }),
    svg("text", { x: width - 160, y: 4, class: "outcome" }, step.outcome),
    svg("text", { x: width - 12, y: 4, class: "gas" }, step.gas));
}

function wakeUpArrow({ source, target, woken, about }, x, rowOf) {
  const [from, to] = [rowOf.get(source), rowOf.get(target)];
  const group = svg("g", { class: `wake-up ${woken ? "wake" : "failed"}` }, svg("title", {}, about));
  if (from && to) {
    const way = Math.sign(to - from);
    const bow = `Q${x - 22} ${(from + to) / 2} ${x - 3} ${to - way * 11}`;
    group.append(svg("path", { d: `M${x - 2} ${from + way * 6}${bow}` }));
  } else if (to) {
    group.append(
      svg("path", { d: `M${x - 12} ${to - 19}L${x - 6} ${to - 10}` }),
      svg("text", { x: x + 4, y: to - 9 }, woken ? about : `${about.split(":")[0]}, denied`));
  } else {
    group.append(
      svg("path", { d: `M${x + 7} ${from}h16` }),
      svg("text", { x: x + 34, y: from + 4 }, "woke nobody"));
  }
  return group;
}
