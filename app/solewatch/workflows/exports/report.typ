// The referral report's layout. Its words arrive as JSON, and each photo as Base64.

#let report = json(bytes(sys.inputs.report))

#let (ink, grey, rule) = (rgb("1b2430"), rgb("5b6675"), rgb("d5dae1"))
#let (blue, green, amber, red) = (rgb("14568f"), rgb("1d7245"), rgb("96550a"), rgb("b3261e"))
#let small(body) = text(size: 7.5pt, fill: grey, body)
#let dated((words, when)) = [#words #box(small(when))]
#let known(value) = if value == none { text(fill: grey)[Not recorded] } else { value }

#set document(title: "Diabetic foot referral report")
#set text(font: "Noto Sans", size: 9pt, fill: ink)
#set par(leading: 0.6em, spacing: 0.9em)
#set page(
  paper: "a4",
  margin: (x: 42pt, top: 52pt, bottom: 58pt),
  // A page that comes loose still says whose it is.
  header: context if here().page() > 1 {
    small[#report.name #h(1fr) Born: #known(report.identity.first().last())]
  },
  footer: context small[
    #report.disclaimer #h(1fr) Page #counter(page).display("1 of 1", both: true) \
    Record #report.id, as of #report.made
  ],
)
#show heading.where(level: 1): set text(size: 13pt)
#show heading.where(level: 2): set text(size: 9pt, fill: blue)
#set table(stroke: (_, _) => (bottom: 0.4pt + rule), inset: (left: 0pt, right: 8pt, y: 3.5pt))

#let title(section) = [#section.title#if section.label != none [: #section.label]]

#let facts(pairs, columns) = grid(
  columns: (1fr,) * columns,
  gutter: 8pt,
  ..pairs.map(((name, value)) => [#small(name) \ #known(value)]),
)

#let listing(title, part, columns, names, cells) = if part != none {
  let shown = part.rows.len()
  heading(level: 2, title + if shown < part.total [ (#shown of #part.total, newest first)])
  if shown == 0 { text(fill: grey)[None recorded] } else {
    table(columns: columns, table.header(..names.map(small)), ..part.rows.map(cells).flatten())
  }
}

#let area-chart(chart) = {
  let at(x, y) = (x * 1pt, y * 1pt)
  let segment(from, to, stroke) = place(line(start: at(..from), end: at(..to), stroke: stroke))
  let label(x, y, side, body) = place(
    dx: (x - if side == right { 80 } else { 40 }) * 1pt,
    dy: y * 1pt - 3pt,
    box(width: 80pt, align(side, small(body))),
  )
  let path(points, ..style) = place(curve(
    curve.move(at(..points.first())),
    ..points.slice(1).map(point => curve.line(at(..point))),
    ..style,
  ))
  let dashed(paint, dash) = (paint: paint, thickness: 0.9pt, dash: dash)
  let key(stroke, words) = box[#box(baseline: -2.5pt, line(length: 14pt, stroke: stroke)) #words]
  let (width, height, points, target, ahead) = (
    chart.width, chart.height, chart.points, chart.target, chart.projection,
  )

  pad(left: 34pt, top: 16pt, bottom: 13pt, box(width: width * 1pt, height: height * 1pt, {
    label(-4, -11, right)[cm²]
    for tick in chart.y_ticks {
      segment((0, tick.at), (width, tick.at), 0.4pt + rule)
      label(-4, tick.at, right, tick.label)
    }
    for tick in chart.x_ticks {
      segment((tick.at, height), (tick.at, height + 3), 0.4pt + grey)
      label(tick.at, height + 10, center, tick.label)
    }
    for mark in chart.debridements {
      segment((mark.at, 0), (mark.at, height), dashed(amber, "dotted"))
    }
    for mark in chart.grades {
      let by-a-person = mark.grade.source != "model"
      label(mark.x, -9, center, if by-a-person { text(fill: ink, strong(mark.label)) } else {
        emph(mark.label)
      })
    }
    if ahead != none {
      let corners = ((ahead.x_from, ahead.y_from), (ahead.x_earliest, height), (ahead.x_latest, height))
      path(corners, fill: blue.transparentize(88%), stroke: none)
      segment((ahead.x_from, ahead.y_from), (ahead.x, height), dashed(blue, "dashed"))
    }
    for line in chart.lines {
      if chart.crowded {
        let band = line.map(it => (it.x, it.y_high)) + line.rev().map(it => (it.x, it.y_low))
        path(band, fill: blue.transparentize(80%), stroke: none)
      }
      let paint = if line.first().visit.method == "hand" { ink } else { blue }
      path(line.map(it => (it.x, it.y)), stroke: paint + if chart.crowded { 0.6pt } else { 1.2pt })
    }
    for it in if chart.crowded { () } else { points } {
      let (mark, own) = if it.visit.method == "hand" { (square, ink) } else { (circle, blue) }
      segment((it.x, it.y_low), (it.x, it.y_high), 0.6pt + own)
      let paint = if it.visit.grew { red } else { own }
      place(dx: it.x * 1pt - 2.2pt, dy: it.y * 1pt - 2.2pt, mark(width: 4.4pt, fill: paint))
    }
    if target != none {
      segment((target.x_from, target.y), (target.x_due, target.y), dashed(green, "dashed"))
      segment((target.x_due, target.y - 4), (target.x_due, target.y + 4), 1.2pt + green)
    }
  }))
  let grew = not chart.crowded and points.any(it => it.visit.grew)
  small((
    key(1.2pt + blue)[Area, with its 90% range],
    if points.any(it => it.visit.method == "hand") { box[#box(square(width: 4.4pt, fill: ink)) By hand] },
    if grew { box[#box(circle(radius: 2.2pt, fill: red)) Grew beyond error] },
    if target != none { key(dashed(green, "dashed"))[Four-week target] },
    if chart.debridements != () { key(dashed(amber, "dotted"))[Debridement] },
    if ahead != none { key(dashed(blue, "dashed"))[Projection] },
    if chart.grades != () { box[Above: Wagner grade, *a person's* or _the model's_; + is "or worse"] },
  ).filter(it => it != none).join([#h(8pt) ]))
}

// Typst reads Base64 only inside SVG. A file would leave the photo on disk, unencrypted.
#let photo(it) = {
  let (width, height) = (250, 170)
  let blank(why) = rect(width: 100%, stroke: 0.4pt + rule, inset: 12pt, small(why))
  if it.key == none {
    blank[Left out to keep the report short. It is in the archive.]
  } else if it.key not in sys.inputs {
    blank[The stored photo could not be read.]
  } else {
    let size = "width='" + str(width) + "' height='" + str(height) + "'"
    let svg = (
      "<svg xmlns='http://www.w3.org/2000/svg' " + size + "><image " + size,
      "preserveAspectRatio='xMinYMax' href='data:image/jpeg;base64," + sys.inputs.at(it.key) + "'/></svg>",
    ).join(" ")
    image(bytes(svg), format: "svg", width: width * 1pt, alt: it.caption)
  }
  block(above: 5pt, small(it.caption))
}

#let examination(it) = (
  ..(strong(it.day), ..it.scores).map(table.cell.with(stroke: (bottom: none))),
  table.cell(stroke: (top: none))[],
  table.cell(colspan: 5, stroke: (top: none), (
    if it.concerns != "" { text(fill: red, strong(it.concerns)) },
    if it.found != "" [Findings: #it.found.],
    if it.absent != "" [Absent: #it.absent.],
    it.note,
    if it.examiner != none { small[Examined by #it.examiner] },
  ).filter(it => it != none).join(linebreak())),
)

#grid(
  columns: (1fr, 1fr),
  text(size: 11pt, fill: blue, strong[Diabetic foot referral report]),
  align(right)[
    #strong(report.clinic)#if report.clinic_phone != none [, #report.clinic_phone] \
    #small[#report.made, by #report.made_by (#report.made_by_role)]
  ],
)
#text(size: 19pt, strong(report.name))

#facts(report.identity, 4)

#{
  let risk = report.risk
  let colours = (immediate: red, prompt: amber, monitor: blue, routine: green)
  let paint = if risk.level == none { grey } else { colours.at(risk.level) }
  block(width: 100%, fill: paint.lighten(93%), stroke: (left: 3pt + paint), inset: 10pt, grid(
    columns: (1.2fr, 1fr),
    gutter: 14pt,
    [#text(size: 11.5pt, fill: paint, strong(risk.headline)) #list(..risk.reasons.map(dated))],
    grid(
      columns: 2,
      column-gutter: 10pt,
      row-gutter: 5pt,
      grid.cell(colspan: 2, small[Red flags, as reported in the last #risk.flag_days days]),
      ..risk.flags
        .map(it => (it.name, if it.raised { text(fill: red, strong(it.answer)) } else { it.answer }))
        .flatten(),
    ),
  ))
}

#facts(report.background, 4)
#table(columns: (62pt, 1fr), ..report.notes.map(((name, value)) => (small(name), known(value))).flatten())

== Wounds
#if report.sections == () [No wound, photo or examination is on record.] else {
  let latest(found) = if found == () { known(none) } else { found.map(dated).join(linebreak()) }
  table(
    columns: (1.2fr, 1.1fr, 1.25fr, 1.9fr, 1.5fr),
    table.header(..("Site", "State", "Latest area", "Wagner grade", "Ankle-brachial index").map(small)),
    ..report.sections.map(it => (strong(title(it)), it.state, ..it.overview.map(latest))).flatten(),
  )
}

#for section in report.sections {
  block(breakable: false, above: 20pt, {
    heading[#title(section) #h(1fr) #text(size: 10pt, section.state)]
    block(above: 6pt, line(length: 100%, stroke: 0.8pt + ink))
    facts(section.facts, 4)
    if section.chart != none { area-chart(section.chart) }
    grid(columns: (1fr, 1fr), gutter: 11pt, ..section.photos.map(photo))
  })
  listing(
    [Examinations], section.examinations, (70pt, 1fr, 1fr, 2fr, 1.5fr, 2fr),
    ("Date", "Wagner", "SINBAD", "Texas", "Infection (IWGDF)", "Ankle-brachial index"), examination,
  )
  listing([Treatments and changes], section.events, (70pt, 90pt, 1fr), ("Date", "What", "Note"), it => it)
  block(breakable: false, above: 13pt, listing(
    [Photos], section.scans, (70pt, 2fr, 1.3fr, 2fr, 0.8fr),
    ("Date", "Area (90% interval)", "Length × width", "Wagner grade", "Reviewed"), it => it,
  ))
}

#v(8pt)
#small[
  Areas are measured on photos. A photo cannot show depth or bone infection, so a model's grade is
  an estimate. A score is a range where a finding was not assessed. A character that the report's
  fonts lack is given by its Unicode number, in brackets.
]
