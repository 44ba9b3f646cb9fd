// Axes, marks and pointing, for all the charts.

/** @typedef {{at: (value: number) => number, ticks: number[]}} Scale */
/** @typedef {[number, number]} Spot */

const FRAME = {width: 580, height: 210, left: 66, right: 568, top: 22, bottom: 184};

/** @param {number[]} values @returns {[number, number]} */
function extent(values) {
    return [values.reduce((a, b) => Math.min(a, b), Infinity), values.reduce((a, b) => Math.max(a, b), -Infinity)];
}

/** @param {number} low @param {number} high */
function evenTicks(low, high, least = 0) {
    const power = 10 ** Math.floor(Math.log10((high - low) / 5));
    const gap = Math.max(least, power * ([1, 2, 5].find(factor => (high - low) / (power * factor) <= 5) || 10));
    const first = Math.ceil(low / gap);
    return Array.from({length: Math.floor(high / gap) - first + 1}, (_, i) => (first + i) * gap + 0);
}

/** @param {number} low @param {number} high */
function decadeTicks(low, high) {
    const decades = Math.log10(high / low);
    const factors = decades < 1 ? [1, 1.5, 2, 3, 5, 7] : decades < 2 ? [1, 2, 5] : decades < 3 ? [1, 3] : [1];
    const ticks = [];
    for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power += Math.ceil(decades / 5))
        ticks.push(...factors.map(factor => factor * 10 ** power));
    return ticks.filter(tick => tick >= low && tick <= high);
}

/**
 * Logarithmic, so that equal ratios look equal, unless there is a 0. It spans at least 10%, so that noise stays small.
 * @param {number[]} values @param {number} from @param {number} to the pixels of the least and the most
 * @returns {Scale}
 */
function scaleOf(values, from, to) {
    let [low, high] = extent(values);
    if (low <= 0) {
        high = Math.max(high, 1);
        return {at: value => from + ((to - from) * value) / high, ticks: evenTicks(0, high, 1)};
    }
    const margin = Math.max(1.1 / (high / low), (high / low) ** 0.08) ** 0.5;
    [low, high] = [low / margin, high * margin];
    return {
        at: value => from + ((to - from) * Math.log(value / low)) / Math.log(high / low),
        ticks: high / low < 3 ? evenTicks(low, high) : decadeTicks(low, high),
    };
}

/** @param {string} style @param {string} outline */
function path(style, outline) {
    return svg('path', {class: style, d: outline});
}

/** @param {Spot[]} spots */
function through(spots) {
    return spots.map(([x, y], i) => `${i ? 'L' : 'M'}${x.toFixed(1)},${y.toFixed(1)}`).join('');
}

/** @type {((r: number) => string)[]} a disc, a square, a triangle, a diamond and a triangle on its tip */
const SHAPES = [
    r => `m${-r},0a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0`,
    r => `m${-r},${-r}h${2 * r}v${2 * r}h${-2 * r}z`,
    r => `m0,${-1.3 * r}l${1.3 * r},${2.3 * r}h${-2.6 * r}z`,
    r => `m0,${-1.4 * r}l${1.4 * r},${1.4 * r}l${-1.4 * r},${1.4 * r}l${-1.4 * r},${-1.4 * r}z`,
    r => `m0,${1.3 * r}l${1.3 * r},${-2.3 * r}h${-2.6 * r}z`,
];

/** @param {Spot[]} spots @param {number} radius */
function marks(spots, radius, shape = SHAPES[0]) {
    return spots.map(spot => through([spot]) + shape(radius)).join('');
}

/** @param {number} x @param {number} y @param {string} text */
function label(x, y, text, anchor = 'middle', style = '') {
    return svg('text', {x: x.toFixed(1), y: y.toFixed(1), 'text-anchor': anchor, class: style}, text);
}

/** @param {string} description @param {Scale} y @param {(value: number) => string} textOf */
function chartFrame(description, y, textOf) {
    return svg(
        'svg',
        {class: 'chart plain', viewBox: `0 0 ${FRAME.width} ${FRAME.height}`, role: 'img', 'aria-label': description},
        path('rule', y.ticks.map(tick => `M${FRAME.left},${y.at(tick).toFixed(1)}H${FRAME.right}`).join('')),
        ...y.ticks.map(tick => label(FRAME.left - 8, y.at(tick) + 4, textOf(tick), 'end'))
    );
}

/**
 * Shows the tooltip of the spot nearest to the pointer. The arrow keys, Home and End reach each spot in turn.
 * @param {SVGElement} chart @param {Spot[]} spots @param {(index: number) => Child[]} linesOf
 */
function pointAt(chart, spots, linesOf, heightMatters = false) {
    const cursor = chart.appendChild(path('line cursor', ''));
    const toWindow = () => /** @type {DOMMatrix} */ (/** @type {SVGSVGElement} */ (chart).getScreenCTM());
    let current = spots.length;
    const select = (/** @type {number} */ index) => {
        current = Math.max(0, Math.min(index, spots.length - 1));
        cursor.setAttribute('d', marks([spots[current]], 6));
        showTooltip(linesOf(current), new DOMPoint(...spots[current]).matrixTransform(toWindow()));
    };
    const follow = (/** @type {PointerEvent} */ event) => {
        const {x, y} = new DOMPoint(event.x, event.y).matrixTransform(toWindow().inverse());
        const distances = spots.map(spot => Math.hypot(spot[0] - x, (spot[1] - y) * (heightMatters ? 1 : 0.05)));
        select(distances.indexOf(extent(distances)[0]));
    };
    const leave = () => {
        cursor.setAttribute('d', '');
        hideTooltip();
    };
    chart.setAttribute('tabindex', '0');
    chart.addEventListener('pointermove', follow);
    chart.addEventListener('pointerdown', follow);
    chart.addEventListener('pointerleave', event => event.pointerType === 'touch' || leave());
    chart.addEventListener('blur', leave);
    chart.addEventListener('keydown', event => {
        const index = {ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: spots.length}[event.key];
        if (event.key === 'Escape') leave();
        if (index === undefined) return;
        event.preventDefault();
        select(index);
    });
    return chart;
}
