// A chart for each series, in the order of commits.

const MOST_DOTS = 150;

/** @param {Switch} change */
function switchText(change) {
    if (change.kind === 'benchmark') return 'new benchmark: its files or settings changed between the runs';
    return `new ${change.kind}: ${pointText(change.from)} → ${pointText(change.to)}`;
}

/** @param {Series} series @param {Point} point @returns {Child[]} */
function pointLines(series, point) {
    const {metric} = series.setting;
    return [
        commitLabel(point.commit),
        html('span.faint', dateText(point.commit.time), point.aside && ', on a side branch'),
        html('b', point.failure ? `✕ ${point.failure}` : valueText(metric, point.value)),
        !point.failure && intervalText(metric, point.low, point.high),
        point.anchored && html('span.faint', 'from its ratio to the anchor'),
        ...series.steps
            .filter(step => COMMITS[step.to] === point.commit)
            .map(step =>
                html(
                    'span',
                    changeLabel(step.ratio, stepText(step)),
                    ` than ${shortId(COMMITS[step.from])}; rests on ${BASES[step.basis]}`
                )
            ),
        ...series.switches.filter(change => COMMITS[change.revision] === point.commit).map(switchText),
    ];
}

/**
 * The stretches that a line may join: it passes no failure and no switch.
 * @param {Series} series
 * @param {Point[]} points
 */
function stretchesOf(series, points) {
    const switches = series.switches.map(change => COMMITS[change.revision].place);
    /** @type {Point[][]} */
    const stretches = [[]];
    let last = -1;
    for (const point of points.filter(each => !each.aside)) {
        if (point.failure || switches.some(place => place > last && place <= point.commit.place)) stretches.push([]);
        if (!point.failure) stretches[stretches.length - 1].push(point);
        last = point.commit.place;
    }
    return stretches.filter(stretch => stretch.length);
}

/**
 * Steps and switches, with labels as far as there is room.
 * @param {Series} series
 * @param {(commit: Commit) => number} x
 */
function landmarks(series, x) {
    /** @type {number[]} */
    const taken = [];
    const mark = (/** @type {number} */ at, /** @type {string} */ text, /** @type {string} */ style) => {
        const middle = Math.min(at, FRAME.width - 4 * text.length);
        const hasRoom = taken.every(other => Math.abs(other - middle) > 7.5 * text.length);
        taken.push(...(hasRoom ? [middle] : []));
        return svg(
            'g',
            {class: style},
            path(style ? 'line' : 'line dashed', `M${at.toFixed(1)},${FRAME.top - 4}V${FRAME.bottom}`),
            hasRoom && label(middle, FRAME.top - 9, text, 'middle', style)
        );
    };
    return [
        ...series.steps.map(step => {
            const [from, to] = [Math.max(x(COMMITS[step.from]), FRAME.left), x(COMMITS[step.to])];
            return fill(mark(to, stepText(step), step.ratio > 1 ? 'worse' : 'better'), {}, [
                step.candidates !== 1 && path('band', `M${from},${FRAME.top - 4}H${to}V${FRAME.bottom}H${from}z`),
            ]);
        }),
        ...series.switches.map(change => mark(x(COMMITS[change.revision]), `new ${change.kind}`, '')),
    ];
}

/** @param {Series} series @param {Point[]} points */
function historyChart(series, points) {
    const {metric} = series.setting;
    const [first, last] = [points[0].commit, points[points.length - 1].commit];
    const timed = points.filter(point => !point.failure);
    // One wide interval must not flatten the line.
    const bounds = timed.flatMap(point => [
        Math.max(point.low, point.value / 1.5),
        Math.min(point.high, point.value * 1.5),
    ]);
    const y = scaleOf(bounds.length ? bounds : [1], FRAME.bottom, FRAME.top);
    const x = (/** @type {Commit} */ commit) =>
        FRAME.left +
        ((FRAME.right - FRAME.left) * (commit.place - first.place)) / Math.max(last.place - first.place, 1);
    const spot = (/** @type {Point} */ point, value = point.value) =>
        /** @type {Spot} */ ([
            x(point.commit),
            point.failure ? FRAME.bottom : Math.max(FRAME.top, Math.min(y.at(value), FRAME.bottom)),
        ]);
    const spots = (/** @type {Point[]} */ some) => some.map(point => spot(point));
    const stretches = stretchesOf(series, points);
    const dotted = stretches.filter(stretch => stretch.length === 1 || points.length <= MOST_DOTS).flat();
    const band = (/** @type {Point[]} */ stretch) =>
        through([
            ...stretch.map(point => spot(point, point.high)),
            ...stretch.map(point => spot(point, point.low)).reverse(),
        ]);
    const chart = chartFrame(`History of ${kernelText(series.setting)}`, timed.length ? y : {...y, ticks: []}, tick =>
        valueText(metric, tick)
    );
    fill(chart, {}, [
        path('band', stretches.map(band).join('')),
        ...landmarks(series, x),
        path('line', stretches.map(stretch => through(spots(stretch))).join('')),
        path('dots', marks(spots(dotted), 2.4)),
        path('hollow', marks(spots(timed.filter(point => point.aside)), 2.4)),
        path(
            'line worse',
            marks(
                spots(points.filter(point => point.failure)),
                3.5,
                r => `m${-r},${-r}l${2 * r},${2 * r}m0,${-2 * r}l${-2 * r},${2 * r}`
            )
        ),
        label(FRAME.left, FRAME.height - 6, `${shortId(first)}, ${dateText(first.time)}`, 'start'),
        label(FRAME.right, FRAME.height - 6, `${shortId(last)}, ${dateText(last.time)}`, 'end'),
    ]);
    return pointAt(chart, spots(points), index => pointLines(series, points[index]));
}

/** @param {Series} series */
function historyCard(series) {
    const points = pointsOf(series);
    const timed = points.filter(point => !point.failure);
    const raw = DATA.metrics[series.setting.metric].exact ? 0 : timed.filter(point => !point.anchored).length;
    const stepRow = (/** @type {Step} */ step) =>
        html(
            'div',
            changeLabel(step.ratio, stepText(step)),
            ` in ${shortId(COMMITS[step.from])}..${shortId(COMMITS[step.to])}${step.undone ? ', undone later' : ''}`,
            command(step.command)
        );
    return card(
        kernelText(series.setting),
        variantText(series.setting),
        historyChart(series, points),
        raw > 0 &&
            html('div.faint', `The machine’s drift is in ${raw} of ${timed.length} values, which have no anchor.`),
        paged('div.faint', series.switches, 3, change => html('div', switchText(change))),
        series.steps.length > 0 &&
            folded(
                `${counted(series.steps.length, 'step')}, and how to settle ${series.steps.length > 1 ? 'them' : 'it'}`,
                () => series.steps.map(stepRow)
            )
    );
}

/** @param {Filter} passes */
function historySection(passes) {
    // One point takes at most about 20 digits, so only a short text needs unpacking to tell.
    const long = SERIES.filter(
        series => passes(series.setting) && (series.points.length > 40 || pointsOf(series).length > 1)
    );
    const worst = (/** @type {Series} */ {steps}) => (!steps.length ? 0 : stands(steps[0]) ? steps[0].ratio : 1);
    return paged(
        'div.grid',
        long.sort((a, b) => worst(b) - worst(a)),
        8,
        historyCard
    );
}
