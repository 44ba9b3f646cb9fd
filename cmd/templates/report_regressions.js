// What is worse than it was: steps that stand, kernels that fail, and what `compare` and `bisect` found besides.

/** @param {Step[]} steps between the same two commits, largest first */
function stepCard(steps) {
    const [worst, ...rest] = steps;
    const [from, to] = [COMMITS[worst.from], COMMITS[worst.to]];
    const isSure = steps.some(step => step.basis === 'duel' || step.basis === 'exact');
    const isRaw = steps.every(step => step.basis === 'raw');
    const where =
        worst.candidates === 1
            ? html('span', isSure ? 'at ' : isRaw ? 'perhaps at ' : 'probably at ', commitLabel(to))
            : html(
                  'span',
                  isRaw && 'perhaps ',
                  worst.candidates ? `among the ${counted(worst.candidates, 'commit')} of ` : 'within ',
                  html('code', `${shortId(from)}..${shortId(to)}`)
              );
    const rows = table(
        ['Kernel', 'Variant', 'Change', 'Before and after', 'Rests on', ''],
        steps,
        step => [
            kernelText(SETTINGS[step.series]),
            variantText(SETTINGS[step.series]),
            changeLabel(step.ratio, stepText(step)),
            html('span.tight', levelsText(step)),
            BASES[step.basis],
            button('Chart', () => showChartOf(SETTINGS[step.series])),
        ],
        5
    );
    return card(
        html('span', changeLabel(worst.ratio, stepText(worst)), ' ', where),
        worst.candidates === 1 ? dateText(to.time) : `${dateText(from.time)} to ${dateText(to.time)}`,
        rows,
        command(worst.command),
        rest.length > 0 &&
            folded(`That is for the first row. Commands for the others (${rest.length})`, () => [
                paged('div', rest, 5, step => command(step.command)),
            ])
    );
}

/** @param {Series} series */
function lastWorking(series) {
    const point = pointsOf(series)
        .filter(each => !each.failure)
        .pop();
    return point ? commitLabel(point.commit) : html('span.faint', 'at no stored commit');
}

/** @param {Series[]} failing */
function failureCard(failing) {
    return card(
        html('span.worse', `✕ ${counted(failing.length, 'series fails', 'series fail')}`),
        'At the last commit that each was tried on.',
        table(
            ['Kernel', 'Variant', 'Outcome', 'At', 'Last worked'],
            failing,
            series => [
                kernelText(series.setting),
                variantText(series.setting),
                html('span', series.latest.status, series.latest.detail && html('div.faint', series.latest.detail)),
                revisionText(series.latest.revision, series.latest.dirty),
                lastWorking(series),
            ],
            5
        )
    );
}

/**
 * How the baseline differs from the candidate.
 * @param {Comparison} comparison
 */
function baselineText(comparison) {
    const [a, b] = [SETTINGS[comparison.baseline_series], SETTINGS[comparison.series]];
    const revision = revisionText(comparison.baseline_revision, comparison.baseline_dirty);
    return (
        [
            revision !== revisionText(comparison.revision, comparison.dirty) && revision,
            kernelText(a) !== kernelText(b) && kernelText(a),
            variantText(a) !== variantText(b) && variantText(a),
        ]
            .filter(Boolean)
            .join(', ') || revision
    );
}

/** @param {string} metric @param {Ratio} measured */
function measuredChange(metric, measured) {
    const {low, high} = measured;
    return measured.ratio === null
        ? null
        : html(
              'span',
              changeLabel(measured.ratio, changeText(metric, measured.ratio)),
              ' ',
              html(
                  'span.faint.tight',
                  ratioInterval(measured.ratio < 1 && low && high ? {low: 1 / high, high: 1 / low} : measured)
              )
          );
}

/**
 * An older commit that is slower than a newer one shows a speed-up.
 * @param {Comparison} row
 */
function isBackwards(row) {
    const [a, b] = [row.baseline_revision, row.revision].map(revision => (revision ? COMMITS[revision].place : -1));
    return row.series === row.baseline_series && !row.dirty && b >= 0 && (b < a || (b === a && row.baseline_dirty > 0));
}

/** @param {Data['slowdowns']} slowdowns */
function comparedCard(slowdowns) {
    return card(
        'Worse in recent comparisons',
        'From the last ten runs of compare and explain, with 99% intervals.',
        table(
            ['Kernel', 'Variant', 'At', 'Against', 'Change', 'Measured'],
            slowdowns,
            row => [
                kernelText(SETTINGS[row.series]),
                variantText(SETTINGS[row.series]),
                revisionText(row.revision, row.dirty),
                baselineText(row),
                measuredChange(SETTINGS[row.series].metric, row),
                html('span.tight', dateText(row.measured_at)),
            ],
            5
        )
    );
}

/**
 * Those of commits in this history are steps there, which also says whether they still stand.
 * @param {Filter} passes
 */
function otherCulprits(passes) {
    const isStep = (/** @type {Culprit} */ culprit) => DATA.steps.some(step => step.to === culprit.revision);
    const culprits = DATA.bisects
        .flatMap(bisect => bisect.culprits.rows)
        .filter(
            culprit =>
                Number(culprit.ratio) > 1 && culprit.series && passes(SETTINGS[culprit.series]) && !isStep(culprit)
        );
    return groupBy(culprits, culprit => [culprit.name, culprit.series]).map(([newest]) => newest);
}

/** @param {Filter} passes */
function regressionsSection(passes) {
    const steps = DATA.steps.filter(step => passes(SETTINGS[step.series]));
    const standing = groupBy(steps.filter(stands), step => [step.from, step.to]);
    const others = groupBy(
        steps.filter(step => !stands(step)),
        step => [step.from, step.to, step.ratio > 1]
    );
    const failing = SERIES.filter(
        series => passes(series.setting) && !['ok', 'unsupported'].includes(series.latest.status)
    );
    const slowdowns = DATA.slowdowns.filter(row => passes(SETTINGS[row.series]) && !isBackwards(row));
    const culprits = otherCulprits(passes);
    const parts = [
        paged('div', standing, 4, stepCard),
        failing.length > 0 && failureCard(failing),
        culprits.length > 0 && card('Other causes that bisect found', null, culpritTable(culprits)),
        slowdowns.length > 0 && comparedCard(slowdowns),
    ].filter(Boolean);
    return html(
        'div',
        ...parts,
        !parts.length && html('p.card', 'No step, failure or slower comparison is stored.'),
        others.length > 0 &&
            folded(`Improvements, and regressions that were undone (${others.length})`, () => [
                paged('div', others, 4, stepCard),
            ])
    );
}
