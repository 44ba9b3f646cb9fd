// The data that cmd/view/page_data.c writes, and the objects that the sections read.
// The report_*.js files are joined into one module, in the order that cmd/view/page.c gives.

/** @typedef {{suite: string, kernel: string, variant: string, host: string, metric: string}} Setting */
/** @typedef {{place: number, id: string, subject: string, time: number}} Commit place is -1 outside this history */
/**
 * @typedef {object} Timing
 * @property {?number} revision
 * @property {number} dirty
 * @property {number} contest
 * @property {?string} setup a digest of the suites and their files
 * @property {string} status
 * @property {?string} detail
 * @property {?number} value
 * @property {?number} low
 * @property {?number} high
 */
/** @typedef {{kind: string, revision: number, from: string, to: string}} Switch */
/**
 * @typedef {object} Step
 * @property {number} series
 * @property {'raw' | 'anchor' | 'duel' | 'exact'} basis
 * @property {number} from the last revision that was timed before it
 * @property {number} to
 * @property {number} candidates
 * @property {number} ratio
 * @property {number} before
 * @property {number} after
 * @property {boolean} undone
 * @property {string} command
 */
/**
 * @typedef {object} Series
 * @property {Setting} setting
 * @property {Timing} latest
 * @property {string} points packed
 * @property {Switch[]} switches
 * @property {string} samples packed, of the latest timing
 * @property {number} rounds how many samples that has
 * @property {Step[]} steps
 */
/**
 * @typedef {object} Point
 * @property {Commit} commit
 * @property {?string} failure
 * @property {number} value
 * @property {number} low
 * @property {number} high
 * @property {boolean} aside
 * @property {boolean} anchored
 */
/** @typedef {{ratio: ?number, low: ?number, high: ?number}} Ratio */
/**
 * @typedef {Ratio & {series: number, revision: ?number, dirty: number, baseline_series: number,
 *     baseline_revision: ?number, baseline_dirty: number}} Comparison
 */
/** @typedef {Comparison & {purpose: string, verdict: ?string, status: string}} Probe */
/** @typedef {Ratio & {kind: string, name: string, revision: ?number, series: ?number, share: ?number}} Culprit */
/** @template Row @typedef {{rows: Row[], more: number}} List */
/**
 * @typedef {{good: string, bad: string, verdict: string, builds: number, started_at: number,
 *     culprits: List<Culprit>, trail: List<Probe>}} Bisect
 */
/**
 * @typedef {{a: string, b: string, kernel: string, ratio: ?number, document: string, started_at: number,
 *     timed: List<{series: number}>}} Explanation
 */
/**
 * @typedef {object} Data
 * @property {string} title
 * @property {?string} range
 * @property {string} version
 * @property {number} written_at
 * @property {number} elsewhere
 * @property {Record<string, {unit: 'ns' | 'bytes' | 'count', exact: boolean}>} metrics
 * @property {string[]} texts
 * @property {Record<string, number[]>} settings by id: indexes of its suite, kernel, variant, host, CPU and metric
 * @property {[number, number, string, string, number][]} commits revision, place, id, subject and time
 * @property {[number, Timing, string, Switch[], string, number][]} series
 * @property {Step[]} steps the slowdowns that stand first, the largest of them first
 * @property {string[]} failures
 * @property {(Comparison & {measured_at: number})[]} slowdowns
 * @property {Bisect[]} bisects
 * @property {Explanation[]} explanations
 * @property {Record<string, number>} left_out
 */
/** @typedef {(setting: Setting) => boolean} Filter */

/** @param {string} id */
function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Data} */
const DATA = JSON.parse(byId('data').textContent || '');

/** @type {Record<string, Setting>} */
const SETTINGS = Object.fromEntries(
    Object.entries(DATA.settings).map(([id, indexes]) => {
        const [suite, kernel, variant, name, cpu, metric] = indexes.map(index => DATA.texts[index]);
        return [id, {suite, kernel, variant, host: cpu ? `${name} (${cpu})` : name, metric}];
    })
);

/** @type {Commit[]} by revision */
const COMMITS = [];
/** @type {Commit[]} */
const PLACES = [];
for (const [revision, place, id, subject, time] of DATA.commits) {
    COMMITS[revision] = {place, id, subject, time};
    if (place >= 0) PLACES[place] = COMMITS[revision];
}

/**
 * Keeps the order in which each key first comes.
 * @template Item @param {Item[]} items @param {(item: Item) => unknown[]} keyOf @returns {Item[][]}
 */
function groupBy(items, keyOf) {
    /** @type {Map<string, Item[]>} */
    const groups = new Map();
    for (const item of items) {
        const key = keyOf(item).join('\0');
        const group = groups.get(key) || [];
        group.push(item);
        groups.set(key, group);
    }
    return [...groups.values()];
}

const STEPS_BY_SERIES = new Map(groupBy(DATA.steps, step => [step.series]).map(steps => [steps[0].series, steps]));

/** @type {Series[]} */
const SERIES = DATA.series.map(([id, latest, points, switches, samples, rounds]) => ({
    setting: SETTINGS[id],
    latest,
    points,
    switches,
    samples,
    rounds,
    steps: STEPS_BY_SERIES.get(id) || [],
}));

/** @param {Timing} timing */
function placeOf({revision}) {
    return revision ? COMMITS[revision].place : -1;
}

/**
 * See cmd/view/packed.h.
 * @param {string} text
 */
function unpack(text) {
    const DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
    const numbers = [];
    for (let i = 0, bits = 0, weight = 1; i < text.length; i++) {
        const digit = DIGITS.indexOf(text[i]);
        bits += (digit % 32) * weight;
        weight *= 32;
        if (digit < 32) {
            numbers.push(bits % 2 ? (1 - bits) / 2 : bits / 2);
            [bits, weight] = [0, 1];
        }
    }
    return numbers;
}

/** @param {Series} series @param {number} level */
function valueAt(series, level) {
    return DATA.metrics[series.setting.metric].exact ? level / 1000 : Math.exp(level / 2000);
}

/** @param {Series} series */
function pointsOf(series) {
    const [FAILED, INTERVAL, ASIDE, ANCHORED] = [1, 2, 4, 8];
    const numbers = unpack(series.points);
    /** @type {Point[]} */
    const points = [];
    for (let i = 0, place = -1, level = 0; i < numbers.length;) {
        const head = numbers[i++];
        place += Math.floor(head / 16) + 1;
        const failure = head & FAILED ? DATA.failures[numbers[i++]] : null;
        level += failure ? 0 : numbers[i++];
        const [value, low, high] = (head & INTERVAL ? [0, -numbers[i++], numbers[i++]] : [0, 0, 0]).map(distance =>
            valueAt(series, level + distance)
        );
        points.push({
            commit: PLACES[place],
            failure,
            value,
            low,
            high,
            aside: !!(head & ASIDE),
            anchored: !!(head & ANCHORED),
        });
    }
    return points;
}

/** @param {Series} series */
function samplesOf(series) {
    let level = 0;
    return unpack(series.samples).map(change => valueAt(series, (level += change)));
}

/** @param {Step} step */
function stands(step) {
    return step.ratio > 1 && !step.undone;
}

/** @param {Series} series */
function works(series) {
    return series.latest.status === 'ok' && series.latest.value !== null;
}

/** @param {Timing} a @param {Timing} b */
function isSameCode(a, b) {
    return a.revision === b.revision && a.dirty === b.dirty;
}

/**
 * Those whose latest timing is of the newest code among them, with the same benchmark.
 * @param {Series[]} group
 */
function newestOf(group) {
    const newest = group
        .map(series => series.latest)
        .reduce((a, b) => ((placeOf(b) - placeOf(a) || b.contest - a.contest) > 0 ? b : a));
    return group.filter(({latest}) => isSameCode(latest, newest) && latest.setup === newest.setup);
}
