// The heat map: each kernel's latest value with each variant, over the best of its row.

const HOTTEST_RATIO = 4;

/**
 * The root lets a few percent show.
 * @param {number} ratio
 */
function heatOf(ratio) {
    return ratio < 1.02 ? 0 : Math.min(1, Math.sqrt(Math.log(ratio) / Math.log(HOTTEST_RATIO)));
}

/** @param {Series} series @param {Series[]} newest those of its row that can be compared */
function heatCell(series, newest) {
    const {latest, setting} = series;
    if (!works(series))
        return html(
            latest.status === 'unsupported' ? 'td.faint' : 'td.worse',
            latest.status === 'unsupported' ? 'unsupported' : `✕ ${latest.status}`
        );
    const value = Number(latest.value);
    const text = valueText(setting.metric, value);
    if (!isSameCode(latest, newest[0].latest))
        return html('td.faint', text, html('small', `at ${revisionText(latest.revision, latest.dirty)}`));
    if (!newest.includes(series)) return html('td.faint', text, html('small', 'older benchmark'));
    const rivals = newest.filter(works);
    const best = rivals.reduce((a, b) => (Number(b.latest.value) < Number(a.latest.value) ? b : a)).latest;
    if (rivals.length === 1) return html('td', text);
    if (value === best.value) return html('td', text, html('small', 'best'));
    const ratio = value / Number(best.value);
    const isFair = latest.contest === best.contest || DATA.metrics[setting.metric].exact;
    const isClear = latest.low === null || best.high === null || latest.low > best.high;
    const note = isFinite(ratio) ? `${isFair ? '' : '~'}${ratioText(ratio)}` : 'more';
    return heated(html('td', text, html('small', note)), isClear ? heatOf(ratio) : 0);
}

/** @param {Series[]} group of one host and metric */
function heatMap(group) {
    const variants = choicesOf(
        'variant',
        group.map(series => series.setting)
    );
    const codeOf = (/** @type {Series[]} */ [{latest}]) => revisionText(latest.revision, latest.dirty);
    const code = codeOf(newestOf(group));
    const rows = groupBy(group, ({setting}) => [setting.suite, setting.kernel]);
    const map = table(
        ['Kernel', ...variants],
        rows,
        row => {
            const newest = newestOf(row);
            return [
                html(
                    'th',
                    kernelText(row[0].setting),
                    codeOf(newest) !== code && html('small.faint', `at ${codeOf(newest)}`)
                ),
                ...variants.map(variant => {
                    const series = row.find(each => each.setting.variant === variant);
                    return series ? withTooltip(heatCell(series, newest), () => latestLines(series)) : null;
                }),
            ];
        },
        20
    );
    map.children[0].className = 'heat';
    return card(group[0].setting.host, `${group[0].setting.metric} of ${code}`, map);
}

/** @param {Filter} passes */
function matrixSection(passes) {
    const groups = groupBy(
        SERIES.filter(series => passes(series.setting)),
        ({setting}) => [setting.host, setting.metric]
    );
    const swatches = [1.05, 1.25, 2, HOTTEST_RATIO].map(ratio =>
        heated(html('span.swatch', `${ratio}×`), heatOf(ratio))
    );
    return groups.length ? html('div', html('p', ...swatches), paged('div', groups, 3, heatMap)) : null;
}
