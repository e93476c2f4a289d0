// Draws the explorer's 3-D view on a canvas in `frame`, and turns it. Places are in a cube from -1 to 1.

const KEYS = {ArrowLeft: [10, 0], ArrowRight: [-10, 0], ArrowUp: [0, -10], ArrowDown: [0, 10]}
const DEGREES_PER_PIXEL = 0.45, MARGIN = 36, FONT = "12px system-ui, sans-serif"
const NARROWEST = 0.6  // how far a tick's label is squeezed before some are left out
const ENDS = [-1, 1]

class Turntable {
  constructor(frame, colours) {
    const canvas = Object.assign(document.createElement("canvas"), {
      className: "turned", tabIndex: 0, role: "img", ariaLabel: "Picture of three features. Arrow keys turn it.",
    })
    Object.assign(this, {canvas, frame, colours, pen: canvas.getContext("2d")})
    let last = null
    canvas.onpointerdown = (event) => { canvas.setPointerCapture(event.pointerId); last = event }
    canvas.onpointerup = canvas.onpointercancel = () => { last = null }
    canvas.onpointermove = (event) => {
      if (last?.pointerId !== event.pointerId) return
      this.turn((last.clientX - event.clientX) * DEGREES_PER_PIXEL, (event.clientY - last.clientY) * DEGREES_PER_PIXEL)
      last = event
    }
    canvas.onkeydown = (event) => {
      if (event.key === "Home") this.turnTo(...this.solid.angles)
      else if (event.key in KEYS) this.turn(...KEYS[event.key])
      else return
      event.preventDefault()
    }
    new ResizeObserver(() => this.redraw()).observe(canvas)
  }

  // The angles stay as long as the axes do.
  show(json, angles, handles) {
    if (json !== this.json) {
      const solid = JSON.parse(json), names = (each) => JSON.stringify(each?.axes.map((axis) => axis.name))
      if (names(solid) !== names(this.solid)) this.face(...(angles.length ? angles : solid.angles))
      Object.assign(this, {json, solid})
    }
    this.handles = JSON.parse(handles)
    this.redraw()
  }

  forget() { this.json = this.solid = null }

  turn(across, up) { this.turnTo(this.azimuth + across, this.elevation + up) }

  turnTo(azimuth, elevation) {
    this.face(azimuth, elevation)
    this.frame.tags = [this.azimuth, this.elevation].map(Math.round)
  }

  face(azimuth, elevation) {
    Object.assign(this, {azimuth: azimuth % 360, elevation: Math.max(-85, Math.min(85, elevation))})
    this.redraw()
  }

  redraw() { this.request ??= requestAnimationFrame(() => { this.request = null; this.draw() }) }

  draw() {
    const {canvas, pen, solid} = this, width = canvas.clientWidth, height = canvas.clientHeight
    if (!solid || !width) return
    Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio})
    pen.scale(devicePixelRatio, devicePixelRatio)
    Object.assign(pen, {font: FONT, textAlign: "center", textBaseline: "middle", lineJoin: "round"})
    const project = this.projection(width, height)
    this.drawWalls(project)
    const parts = [
      ...solid.faces.map((face) => {
        const corners = face.corners.map(project), depth = corners.reduce((sum, at) => sum + at[2], 0) / corners.length
        return [depth, () => this.drawPolygon(corners, face.colour, solid.outline)]
      }),
      ...solid.marks.flatMap((mark) => mark.places.map(project).map((at) => [at[2], () => this.drawMark(at, mark)])),
    ]
    for (const [, draw] of parts.sort((a, b) => a[0] - b[0])) draw()
    for (const mark of this.handles) for (const place of mark.places) this.drawMark(project(place), mark)
    solid.axes.forEach((axis, position) => this.drawAxis(axis, position, project))
    canvas.dataset.angles = `${Math.round(this.azimuth)} ${Math.round(this.elevation)}`
  }

  // From a place to its pixel, and then how near it is to the eye.
  projection(width, height) {
    const [turn, rise] = [this.azimuth, this.elevation].map((degrees) => degrees * Math.PI / 180)
    const [cosTurn, sinTurn, cosRise, sinRise] = [Math.cos(turn), Math.sin(turn), Math.cos(rise), Math.sin(rise)]
    const tallest = cosRise + Math.SQRT2 * Math.abs(sinRise)
    const scale = Math.min((width / 2 - MARGIN) / Math.SQRT2, (height / 2 - MARGIN) / tallest)
    return ([x, y, z]) => {
      const right = y * cosTurn - x * sinTurn, forward = x * cosTurn + y * sinTurn
      const up = z * cosRise - forward * sinRise
      return [width / 2 + scale * right, height / 2 - scale * up, forward * cosRise + z * sinRise]
    }
  }

  drawWalls(project) {
    for (const axis of [0, 1, 2]) {
      const far = project(along(axis, 1, 0, 0))[2] > 0 ? -1 : 1
      const corners = [[-1, -1], [-1, 1], [1, 1], [1, -1]].map(([a, b]) => project(along(axis, far, a, b)))
      this.drawPolygon(corners, this.colours.wall, this.colours.edge)
    }
  }

  drawPolygon(corners, fill, outline) {
    const {pen} = this
    pen.beginPath()
    for (const [x, y] of corners) pen.lineTo(x, y)
    pen.closePath()
    this.paint(fill, outline, 1)
  }

  drawMark([x, y], {outline, fill, edge, edge_width, alpha}) {
    const {pen} = this
    pen.beginPath()
    for (const [dx, dy] of outline) pen.lineTo(x + dx, y - dy)
    pen.closePath()
    pen.globalAlpha = alpha
    this.paint(fill, edge, edge_width)
    pen.globalAlpha = 1
  }

  paint(fill, edge, lineWidth) {
    const {pen} = this
    if (fill) Object.assign(pen, {fillStyle: fill}).fill()
    if (edge) Object.assign(pen, {strokeStyle: edge, lineWidth}).stroke()
  }

  // Along the lowest of the cube's four edges in that direction, or for the upright axis the leftmost.
  drawAxis({name, ticks}, axis, project) {
    const rank = ([a, b]) => { const [x, y] = project(along(axis, 0, a, b)); return axis === 2 ? x : -y }
    const [edge] = ENDS.flatMap((a) => ENDS.map((b) => [a, b])).sort((one, other) => rank(one) - rank(other))
    const at = (place) => project(along(axis, place, ...edge))
    const [from, to, middle, centre] = [at(-1), at(1), at(0), project([0, 0, 0])]
    const slope = Math.atan((to[1] - from[1]) / (to[0] - from[0] || 1e-9)), normal = [-Math.sin(slope), Math.cos(slope)]
    const side = Math.sign((middle[0] - centre[0]) * normal[0] + (middle[1] - centre[1]) * normal[1])
    const write = (text, [x, y], away, colour, widest) => {
      const {pen} = this
      pen.save()
      pen.translate(x + away * side * normal[0], y + away * side * normal[1])
      pen.rotate(axis === 2 ? -Math.PI / 2 : slope)
      Object.assign(pen, {fillStyle: colour}).fillText(text, 0, 0, widest)
      pen.restore()
    }
    const length = Math.hypot(to[0] - from[0], to[1] - from[1])
    let taken = -Infinity
    for (const [place, text] of ticks) {
      const natural = this.pen.measureText(text).width, offset = place * length / 2
      const width = Math.max(NARROWEST * natural, Math.min(natural, length / ticks.length - 4))
      if (offset - width / 2 < taken) continue
      write(text, at(place), 11, this.colours.tick, width)
      taken = offset + width / 2 + 3
    }
    write(name, middle, 27, this.colours.name)
  }
}

// The place with this value on an axis, and the two others on the axes that follow it.
function along(axis, value, a, b) {
  const place = []
  place[axis] = value, place[(axis + 1) % 3] = a, place[(axis + 2) % 3] = b
  return place
}

export default ({frame, solid, handles, colours}, _object, _data, {index}) => {
  const turntable = (frame.turntable ??= new Turntable(frame, colours)), [json] = solid.data.json
  if (!turntable.canvas.isConnected) index.find_one(frame)?.shadow_el.append(turntable.canvas)
  if (json) turntable.show(json, solid.data.angles[0], handles.data.json[0])
  else turntable.forget()
}
