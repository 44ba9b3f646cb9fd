// The sections, and the filters, which are kept in the address so that a link shows the same view.

/**
 * @type {{id: string, title: string, about: string, hint: string, draw: (passes: Filter, isFiltered: boolean) =>
 *     ?Node}[]}
 */
const SECTIONS = [
    {
        id: 'regressions',
        title: 'Regressions',
        draw: regressionsSection,
        hint: '',
        about: 'The steps that still stand, largest first. The command under each settles it with fresh rounds.',
    },
    {
        id: 'matrix',
        title: 'Matrix',
        draw: matrixSection,
        hint: 'perfhunt matrix',
        about:
            'The latest values, over the best of each row, and shaded if their intervals do not overlap. ' +
            '~ marks a ratio of separate runs, which includes the machine’s drift.',
    },
    {
        id: 'history',
        title: 'History',
        draw: historySection,
        hint: 'perfhunt matrix --rev A..B',
        about:
            'In the order of commits, with 99% intervals. ▲ and ▼ mark steps, ✕ a failure, ○ a side branch. ' +
            'Point at a commit, or focus a chart and use the arrow keys.',
    },
    {
        id: 'distributions',
        title: 'Distributions',
        draw: distributionsSection,
        hint: 'perfhunt matrix',
        about: 'A dot for each round of the latest timing, and a bar at its estimate.',
    },
    {
        id: 'scaling',
        title: 'Scaling',
        draw: scalingSection,
        hint: 'perfhunt matrix on a kernel with PH_SWEEP',
        about: 'The latest values against each parameter of a kernel, on logarithmic axes.',
    },
    {
        id: 'bisects',
        title: 'Bisects',
        draw: bisectsSection,
        hint: 'perfhunt bisect',
        about: 'Newest first, each with its comparisons in the order that they were made.',
    },
    {
        id: 'explanations',
        title: 'Explanations',
        draw: explanationsSection,
        hint: 'perfhunt explain A B',
        about: 'Newest first. A listing gives each instruction’s share of the time.',
    },
];

/** @type {('kernel' | 'variant' | 'host' | 'metric')[]} */
const FILTERS = ['kernel', 'variant', 'host', 'metric'];
const KERNELS = new Set(choicesOf('kernel'));

/** @param {string} name */
function control(name) {
    return /** @type {HTMLInputElement} */ (byId(name));
}

/**
 * A whole name means that case alone. Other text is a pattern, or failing that a part of a name.
 * @param {string} text
 */
function kernelTest(text) {
    if (KERNELS.has(text)) return (/** @type {string} */ name) => name === text || name.startsWith(`${text}/`);
    let pattern = /$./;
    try {
        pattern = new RegExp(text, 'i');
    } catch (_) {
        // Half-typed patterns are common.
    }
    return (/** @type {string} */ name) =>
        name.includes(text) || pattern.test(name) || pattern.test(name.split('/')[0]);
}

function drawSections() {
    const [kernel, variant, host, metric] = FILTERS.map(name => control(name).value);
    const isFiltered = !!(kernel || variant || host || metric);
    const matches = kernelTest(kernel);
    /** @type {Filter} */
    const passes = setting =>
        (!variant || setting.variant === variant) &&
        (!host || setting.host === host) &&
        (!metric || setting.metric === metric) &&
        (!kernel || matches(setting.kernel));
    const isEmpty = isFiltered && !Object.values(SETTINGS).some(passes);
    hideTooltip();
    byId('clear').hidden = !isFiltered;
    byId('sections').replaceChildren(
        ...SECTIONS.map(({id, title, about, hint, draw}) => {
            const body = isEmpty ? null : draw(passes, isFiltered);
            const note = body
                ? about
                : isFiltered
                  ? 'Nothing here passes the filters.'
                  : `Nothing yet; ${hint} fills this.`;
            return fill(html('section'), {id}, [html('h2', title), html('p.faint', note), body]);
        })
    );
}

/** @param {Partial<Setting>} values */
function setFilters(values) {
    const query = new URLSearchParams();
    for (const name of FILTERS) {
        if (control(name).value !== (values[name] || '')) control(name).value = values[name] || '';
        if (control(name).value) query.set(name, control(name).value);
    }
    drawSections();
    history.replaceState(null, '', `#${query}`);
}

function readAddress() {
    setFilters(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
}

/** @param {Setting} setting */
function showChartOf(setting) {
    setFilters(setting);
    byId('history').scrollIntoView();
}

function setUpFilters() {
    const MOST_SUGGESTED = 500;
    const settings = [
        ...SERIES.map(series => series.setting),
        ...DATA.slowdowns.map(row => SETTINGS[row.series]),
        ...DATA.bisects.flatMap(bisect =>
            bisect.trail.rows.filter(probe => probe.purpose === 'ends').map(probe => SETTINGS[probe.series])
        ),
    ];
    for (const name of FILTERS) {
        const choices = choicesOf(name, settings).sort(new Intl.Collator('en', {numeric: true}).compare);
        if (name === 'kernel')
            byId('kernels').append(...choices.slice(0, MOST_SUGGESTED).map(choice => new Option(choice, choice)));
        else byId(name).append(new Option('all', ''), ...choices.map(choice => new Option(choice, choice)));
        /** @type {HTMLElement} */ (byId(name).parentElement).hidden = name === 'metric' && choices.length < 2;
        byId(name).addEventListener('input', () =>
            setFilters(Object.fromEntries(FILTERS.map(each => [each, control(each).value])))
        );
    }
    byId('clear').addEventListener('click', () => setFilters({}));
    addEventListener('hashchange', readAddress);
}

function setUpTheme() {
    const system = matchMedia('(prefers-color-scheme: dark)');
    const follow = () => document.documentElement.classList.toggle('dark', system.matches);
    follow();
    system.addEventListener('change', follow);
    byId('theme').addEventListener('click', () => document.documentElement.classList.toggle('dark'));
}

function drawFrame() {
    const settings = SERIES.map(series => series.setting);
    const counts = /** @type {const} */ (['kernel', 'variant', 'host']).map(name =>
        counted(choicesOf(name, settings).length, name)
    );
    const leftOut = Object.entries(DATA.left_out)
        .filter(([, count]) => count)
        .map(([name, count]) => counted(count, name === 'series' ? name : name.slice(0, -1), name));
    document.title = byId('title').textContent = `Performance of ${DATA.title}`;
    fill(byId('summary'), {}, [
        `${counts.join(', ')}${DATA.range ? `, in ${DATA.range}` : ''}.`,
        DATA.elsewhere > 0 && ` Not in this history: ${counted(DATA.elsewhere, 'timed commit')}.`,
        leftOut.length > 0 &&
            html(
                'b',
                ` Left out to keep the page small: ${leftOut.join(
                    ', '
                )}. A report of fewer kernels or commits has them.`
            ),
    ]);
    byId('footer').textContent =
        `Written by perfhunt ${DATA.version} on ${dateText(DATA.written_at)}. Dates are in UTC.`;
    byId('links').append(
        ...SECTIONS.map(({id, title}) => {
            const link = fill(html('a', title), {href: `#${id}`}, []);
            link.addEventListener('click', event => {
                event.preventDefault();
                byId(id).scrollIntoView();
            });
            return link;
        })
    );
}

setUpTheme();
drawFrame();
setUpFilters();
const OPENED_AT = SECTIONS.find(({id}) => location.hash === `#${id}`);
readAddress();
if (OPENED_AT) byId(OPENED_AT.id).scrollIntoView();
