// What each `bisect` tried and found.

const VERDICTS = new Map([
    ['found', 'Found the cause'],
    ['range', 'Narrowed to a range'],
    ['none', 'Found no change'],
    ['inconclusive', 'Inconclusive'],
]);

/** @param {Culprit} culprit */
function culpritLabel({kind, name, revision}) {
    if (revision) return commitLabel(COMMITS[revision]);
    const words = pointText(name).split(' ');
    return kind === 'range'
        ? html(
              'span',
              `one of ${counted(words.length, 'commit')}, `,
              html('code', words[0]),
              ' to ',
              html('code', words[words.length - 1])
          )
        : html('code', pointText(name));
}

/** @param {Culprit[]} culprits */
function culpritTable(culprits) {
    return table(['Cause', 'Worst kernel', 'Variant', 'Change', 'Share of the difference'], culprits, culprit => {
        const setting = culprit.series ? SETTINGS[culprit.series] : null;
        return [
            culpritLabel(culprit),
            setting && kernelText(setting),
            setting && variantText(setting),
            measuredChange(setting ? setting.metric : 'time', culprit),
            culprit.share !== null && `${Math.round(100 * culprit.share)}%`,
        ];
    });
}

/**
 * A search for flags tries dozens at once, so a long variant is folded.
 * @param {Setting} setting
 */
function triedVariant(setting) {
    const words = variantText(setting).split(' ');
    return words.length <= 7
        ? words.join(' ')
        : folded(`${words.slice(0, 4).join(' ')} and ${words.length - 4} more`, () => [words.join(' ')]);
}

/** @param {Probe} probe */
function triedLabel(probe) {
    const [a, b] = [SETTINGS[probe.baseline_series], SETTINGS[probe.series]];
    if (variantText(a) !== variantText(b)) return triedVariant(b);
    if (a.kernel !== b.kernel) return kernelText(b);
    return probe.revision && !probe.dirty
        ? commitLabel(COMMITS[probe.revision])
        : revisionText(probe.revision, probe.dirty);
}

/** @param {Child[]} children */
function strip(...children) {
    return svg(
        'svg',
        {class: 'plain', width: 150, height: 14, 'aria-hidden': 'true'},
        path('rule', 'M0,7H150'),
        ...children
    );
}

/** @param {Probe} probe @param {Scale} scale */
function ratioStrip({ratio, low, high, verdict}, scale) {
    const x = (/** @type {number} */ value) => Math.max(0, Math.min(scale.at(value), 150));
    const style = verdict === 'slower' ? 'worse' : verdict === 'faster' ? 'better' : '';
    return strip(
        path('line dashed', `M${x(1)},-2v18`),
        !!ratio &&
            svg(
                'g',
                {class: style},
                !!low && !!high && high < 100 * low && path('line', `M${x(low)},7H${x(high)}`),
                path('dots', marks([[x(ratio), 7]], 3.5, SHAPES[style === 'worse' ? 2 : style ? 4 : 0]))
            )
    );
}

/** @param {Probe} probe */
function placesOf(probe) {
    return [probe.baseline_revision, probe.revision].map(revision => (revision ? COMMITS[revision].place : -1));
}

/** @param {Probe[]} probes of one search, in the order that they were taken */
function trailTable(probes) {
    const STAGES = new Map([
        ['ends', 'the ends'],
        ['confirm', 'confirmation'],
    ]);
    const scale = scaleOf([1, ...probes.map(probe => probe.ratio || 1)], 4, 146);
    const [first, last] = extent(probes.flatMap(placesOf));
    const isPlaced = first >= 0 && last > first;
    const where = (/** @type {Probe} */ probe) => {
        const [from, to] = placesOf(probe).map(place => 4 + (142 * (place - first)) / (last - first));
        return strip(
            path('line', `M${from},7H${to}`),
            path('hollow', marks([[from, 7]], 3)),
            path('dots', marks([[to, 7]], 3))
        );
    };
    return table(
        ['Stage', 'Timed', 'Against', isPlaced ? 'Place in the range' : '', 'Ratio', '', '99%\u00a0interval'],
        probes,
        probe => [
            html('span.tight', STAGES.get(probe.purpose) || probe.purpose),
            triedLabel(probe),
            variantText(SETTINGS[probe.baseline_series]) === variantText(SETTINGS[probe.series])
                ? html('code.tight', baselineText(probe))
                : triedVariant(SETTINGS[probe.baseline_series]),
            isPlaced && where(probe),
            ratioStrip(probe, scale),
            html(
                'span.tight',
                probe.status !== 'ok' ? `✕ ${probe.status}` : probe.ratio !== null && ratioText(probe.ratio)
            ),
            html('span.tight.faint', ratioInterval(probe)),
        ],
        20
    );
}

/** @param {Probe[]} probes */
function trailTitle([{series, baseline_series}]) {
    const setting = SETTINGS[series];
    return kernelText(setting) + (series === baseline_series ? ` with ${variantText(setting)}` : '');
}

/** @param {Bisect} bisect @param {Filter} passes */
function trailsOf(bisect, passes) {
    return groupBy(bisect.trail.rows, probe => [
        kernelText(SETTINGS[probe.series]),
        probe.series === probe.baseline_series && probe.series,
    ])
        .filter(probes =>
            probes.some(probe => passes(SETTINGS[probe.series]) || passes(SETTINGS[probe.baseline_series]))
        )
        .sort((a, b) => b.length - a.length);
}

/** @param {Bisect} bisect @param {Probe[][]} trails */
function bisectCard(bisect, trails) {
    const [longest, ...others] = trails;
    const draw = (/** @type {Probe[]} */ probes) => html('div', html('h4', trailTitle(probes)), trailTable(probes));
    return card(
        `${pointText(bisect.good)} → ${pointText(bisect.bad)}`,
        `${VERDICTS.get(bisect.verdict) || bisect.verdict}, with ${counted(bisect.builds, 'build')}, on ${dateText(
            bisect.started_at
        )}`,
        bisect.culprits.rows.length > 0 && culpritTable(bisect.culprits.rows),
        longest && draw(longest),
        others.length > 0 && folded(`${counted(others.length, 'more trail')}`, () => others.map(draw)),
        bisect.trail.more > 0 && html('p.faint', `Left out: ${counted(bisect.trail.more, 'later comparison')}.`)
    );
}

/** @param {Filter} passes @param {boolean} isFiltered */
function bisectsSection(passes, isFiltered) {
    const bisects = DATA.bisects.map(bisect => ({bisect, trails: trailsOf(bisect, passes)}));
    return paged(
        'div',
        bisects.filter(({trails}) => trails.length || !isFiltered),
        3,
        ({bisect, trails}) => bisectCard(bisect, trails)
    );
}
