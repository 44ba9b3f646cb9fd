// Two views of the latest timings: how their rounds were spread, and how they grow with a parameter.

/** @param {Series[]} group one kernel's variants, on one host */
function distributionCard(group) {
    const ROW = 46;
    const {metric} = group[0].setting;
    const samples = group.map(samplesOf);
    const x = scaleOf([...samples.flat(), ...group.map(series => Number(series.latest.value))], 30, FRAME.width - 30);
    const height = ROW * group.length;
    const newest = newestOf(group);
    const chart = svg(
        'svg',
        {
            class: 'chart plain',
            viewBox: `0 0 ${FRAME.width} ${height + 20}`,
            role: 'img',
            'aria-label': `Rounds of ${kernelText(group[0].setting)}`,
        },
        path('rule', x.ticks.map(tick => `M${x.at(tick).toFixed(1)},0V${height}`).join('')),
        ...x.ticks.map(tick => label(x.at(tick), height + 15, valueText(metric, tick)))
    );
    const middles = group.map((series, row) => {
        const {setting, latest} = series;
        const [at, y] = [x.at(Number(latest.value)), ROW * row + 31];
        const name = setting.variant.length > 60 ? `${setting.variant.slice(0, 59)}…` : setting.variant;
        // Multiples of the golden ratio spread the dots evenly over the row's height.
        const dots = samples[row].map(
            (value, i) => /** @type {Spot} */ ([x.at(value), y - 7 + 14 * ((i * 0.618) % 1)])
        );
        fill(chart, {}, [
            label(
                0,
                y - 15,
                name + (newest.includes(series) ? '' : ` at ${revisionText(latest.revision, latest.dirty)}`),
                'start'
            ),
            path('rule', `M0,${ROW * (row + 1)}H${FRAME.width}`),
            ...dots.map(dot => path('cloud', marks([dot], 2.6))),
            path('line better', `M${at.toFixed(1)},${y - 11}v22`),
        ]);
        return /** @type {Spot} */ ([at, y]);
    });
    pointAt(
        chart,
        middles,
        row => {
            const [least, most] = extent(samples[row]).map(value => valueText(metric, value));
            return [...latestLines(group[row]), `${counted(group[row].rounds, 'round')}, from ${least} to ${most}`];
        },
        true
    );
    return card(kernelText(group[0].setting), HAS_HOSTS && group[0].setting.host, chart);
}

/** @param {Filter} passes */
function distributionsSection(passes) {
    const sampled = SERIES.filter(series => series.rounds > 1 && works(series) && passes(series.setting));
    return paged(
        'div.grid',
        groupBy(sampled, ({setting}) => [kernelText(setting), setting.host]),
        4,
        distributionCard
    );
}

/** @typedef {{series: Series, family: string, parameter: string, size: number}} Case */

/**
 * A case for each number in its kernel's name: `sum/n=1000`, `BM_sum/1024`, `sum/size:64`.
 * @param {Series} series
 * @returns {Case[]}
 */
function casesOf(series) {
    const {kernel} = series.setting;
    return [...kernel.matchAll(/[/,[](?:(\w+)[=:])?(\d+(?:\.\d+)?(?:e\+?\d+)?)(?=$|[/,\]]|-\d+$)/g)]
        .map(match => {
            const end = Number(match.index) + match[0].length;
            const family = `${kernel.slice(0, end - match[2].length)}*${kernel.slice(end)}`;
            return {series, family, parameter: match[1] || 'size', size: Number(match[2])};
        })
        .filter(({size}) => isFinite(size));
}

/**
 * A colour, a shape and a dash for each line.
 * @param {number} index
 * @param {Spot[]} line
 * @param {Spot[]} spots
 */
function styledLine(index, line, spots = line) {
    return svg(
        'g',
        {style: `color: var(--line${index % 6})`},
        path(index % 12 < 6 ? 'line' : 'line dashed', through(line)),
        path('dots', marks(spots, 3.2, SHAPES[index % SHAPES.length]))
    );
}

/** @param {Case[][]} lines @param {boolean} isDivided by the parameter */
function scalingChart(lines, isDivided) {
    const cases = lines.flat();
    const {metric} = cases[0].series.setting;
    const valueOf = (/** @type {Case} */ each) => Number(each.series.latest.value) / (isDivided ? each.size : 1);
    const x = scaleOf(
        cases.map(each => each.size),
        FRAME.left,
        FRAME.right - 14
    );
    const y = scaleOf(cases.map(valueOf), FRAME.bottom, FRAME.top);
    const spot = (/** @type {Case} */ each) => /** @type {Spot} */ ([x.at(each.size), y.at(valueOf(each))]);
    const chart = chartFrame(`Scaling of ${cases[0].family}`, y, tick => valueText(metric, tick));
    let labelled = -Infinity;
    for (const size of [...new Set(cases.map(each => each.size))].sort((a, b) => a - b))
        if (x.at(size) - labelled > 66) {
            labelled = x.at(size);
            chart.append(label(labelled, FRAME.height - 6, size.toLocaleString('en')));
        }
    chart.append(...lines.map((line, index) => styledLine(index, line.map(spot))));
    return pointAt(chart, cases.map(spot), index => latestLines(cases[index].series), true);
}

/** @param {Case[][]} lines a variant each */
function scalingCard(lines) {
    const [{series, family, parameter}] = lines[0];
    const newest = newestOf(lines.map(([first]) => first.series));
    const legend = html(
        'div.legend',
        ...lines.map(([first], index) =>
            html(
                'span',
                svg(
                    'svg',
                    {width: 28, height: 10},
                    styledLine(
                        index,
                        [
                            [0, 5],
                            [24, 5],
                        ],
                        [[12, 5]]
                    )
                ),
                first.series.setting.variant,
                !newest.includes(first.series) &&
                    ` at ${revisionText(first.series.latest.revision, first.series.latest.dirty)}`
            )
        )
    );
    const holder = html('div', scalingChart(lines, false));
    const box = fill(document.createElement('input'), {type: 'checkbox'}, []);
    box.addEventListener('change', () => holder.replaceChildren(scalingChart(lines, box.checked)));
    return card(
        kernelText({...series.setting, kernel: family}),
        HAS_HOSTS && series.setting.host,
        holder,
        legend,
        lines.flat().every(each => each.size > 0) && html('label.faint', box, ` divide by ${parameter}`)
    );
}

/**
 * One line holds one revision's code.
 * @param {Case[]} cases
 */
function lineOf(cases) {
    const newest = newestOf(cases.map(each => each.series));
    return cases.filter(each => newest.includes(each.series)).sort((a, b) => a.size - b.size);
}

/** @param {Filter} passes */
function scalingSection(passes) {
    const cases = SERIES.filter(series => works(series) && passes(series.setting)).flatMap(casesOf);
    const plots = groupBy(cases, ({series: {setting}, family}) => [
        setting.suite,
        family,
        setting.host,
        setting.metric,
    ]).map(plot =>
        groupBy(plot, each => [each.series.setting.variant])
            .map(lineOf)
            .filter(line => line.length > 1)
    );
    return paged(
        'div.grid',
        plots.filter(lines => lines.length),
        4,
        scalingCard
    );
}
