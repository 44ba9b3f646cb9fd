// Numbers and names as text.

/** @param {number} count @param {string} noun @param {string} plural */
function counted(count, noun, plural = `${noun}s`) {
    return `${count.toLocaleString('en')} ${count === 1 ? noun : plural}`;
}

/** @param {number} value @param {string[]} units each 1000 times the last */
function scaled(value, units) {
    let unit = 0;
    for (; Number(value.toPrecision(3)) >= 1000 && unit + 1 < units.length; unit++) value /= 1000;
    return `${value >= 1000 ? Math.round(value) : value.toPrecision(3)} ${units[unit]}`.trim();
}

/** @param {string} metric @param {number} value */
function valueText(metric, value) {
    const {unit, exact} = DATA.metrics[metric];
    if (unit === 'ns') return value < 0.1 ? scaled(value * 1000, ['ps']) : scaled(value, ['ns', 'µs', 'ms', 's']);
    const suffix = unit === 'bytes' ? 'B' : '';
    if (exact) return `${value.toLocaleString('en')} ${suffix}`.trim();
    return scaled(
        value,
        ['', 'k', 'M', 'G', 'T'].map(prefix => prefix + suffix)
    );
}

/** @param {string} metric @param {?number} low @param {?number} high */
function intervalText(metric, low, high) {
    return low === null || high === null || low === high
        ? ''
        : `99% interval ${valueText(metric, low)} to ${valueText(metric, high)}`;
}

/** @param {number} ratio */
function ratioText(ratio) {
    return `${ratio.toFixed(ratio < 0.1 || Math.abs(ratio - 1) < 0.1 ? 3 : ratio < 10 ? 2 : ratio < 100 ? 1 : 0)}×`;
}

/** @param {{low: ?number, high: ?number}} interval */
function ratioInterval({low, high}) {
    if (low === null || low === high) return '';
    if (low < 1 && (high === null || high > 100 * low)) return 'too few rounds';
    return high === null || high > 1e9 ? `${ratioText(low)} or more` : `${ratioText(low)} to ${ratioText(high)}`;
}

/**
 * "▲ 2.10× slower". A count that was or became 0 has no ratio.
 * @param {string} metric
 * @param {number} ratio
 */
function changeText(metric, ratio, withRatio = true) {
    const [more, less] = {
        ns: ['slower', 'faster'],
        bytes: ['larger', 'smaller'],
        count: [`more ${metric}`, `fewer ${metric}`],
    }[DATA.metrics[metric].unit];
    const size = withRatio ? `${ratioText(Math.max(ratio, 1 / ratio))} ` : '';
    return ratio > 1 ? `▲ ${size}${more}` : `▼ ${size}${less}`;
}

/** @param {Step} step */
function stepText(step) {
    return changeText(SETTINGS[step.series].metric, step.ratio, step.before > 0 && step.after > 0);
}

/** @param {Step} step */
function levelsText(step) {
    const {metric} = SETTINGS[step.series];
    return `${valueText(metric, step.before)} → ${valueText(metric, step.after)}`;
}

const BASES = {
    raw: 'separate runs, so it may be the machine',
    anchor: 'ratios to the anchor',
    duel: 'a direct comparison',
    exact: 'an exact count',
};

/** @param {number} seconds */
function dateText(seconds) {
    const date = new Date(seconds * 1000);
    return isNaN(date.getTime()) ? '' : date.toISOString().split('T')[0];
}

/** @param {Commit} commit */
function shortId(commit) {
    return commit.id.slice(0, 10);
}

/** @param {?number} revision @param {number} dirty */
function revisionText(revision, dirty) {
    return !revision ? 'the files' : shortId(COMMITS[revision]) + (dirty ? ' + changes' : '');
}

/** @param {string} words a point */
function pointText(words) {
    return (words || 'the work tree').replace(/\b([0-9a-f]{10})[0-9a-f]{30,}\b/g, '$1');
}

/** @param {keyof Setting} key */
function choicesOf(key, settings = Object.values(SETTINGS)) {
    return [...new Set(settings.map(setting => setting[key]))];
}

const HAS_SUITES = choicesOf('suite').length > 1;
const HAS_HOSTS = choicesOf('host').length > 1;

/** @param {Setting} setting */
function kernelText({suite, kernel, metric}) {
    return `${HAS_SUITES ? `${suite}: ` : ''}${kernel}${metric === 'time' ? '' : ` [${metric}]`}`;
}

/** @param {Setting} setting */
function variantText({variant, host}) {
    return HAS_HOSTS ? `${variant} on ${host}` : variant;
}
