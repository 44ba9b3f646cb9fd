// What `explain` made of each slowdown.

/** @typedef {{text: string, share: ?number}} Line */
/** @typedef {{a_ns: ?number, b_ns: ?number, added_ns: ?number}} Times */
/** @typedef {{flags: string, ratio: number, checked: boolean, changes_floating_point: boolean}} Remedy */
/** @typedef {{cc: ?string, flags: ?string, target: ?string, remarks?: string[], mix?: ?{function: string}}} Side */
/**
 * What `explain --json` prints.
 * @typedef {object} Account
 * @property {string} verdict
 * @property {?[?number, ?number]} interval
 * @property {{kind: string, function: ?string, evidence: string}[]} findings
 * @property {Remedy[]} remedies
 * @property {string[]} tried
 * @property {(Times & {name: string})[]} functions
 * @property {(Times & {line: string})[]} lines
 * @property {string[]} notes
 * @property {Side} a
 * @property {Side} b
 * @property {{a: Line[], b: Line[]}} listings
 */

/** @param {string} text with code between backticks */
function prose(text) {
    return html('span', ...text.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? html('code', piece) : piece)));
}

/** @param {string} name @param {Side} side @param {Line[]} lines */
function listing(name, {mix, remarks = []}, lines) {
    const hottest = extent(lines.map(line => line.share || 0))[1] || 1;
    const draw = (/** @type {Line} */ {text, share}) => {
        const percent = share ? `${(100 * share).toFixed(1)}%` : '';
        return heated(html('div', `${percent.padStart(6)}  ${text}`), (share || 0) / hottest);
    };
    return (
        lines.length > 0 &&
        html(
            'div.scroll',
            html('h4', name, !!mix && html('code.faint', ` ${mix.function}`)),
            html('pre.listing', ...lines.map(draw)),
            ...remarks.map(remark => html('p.faint', remark))
        )
    );
}

/** @template {Times} Row @param {string} head @param {Row[]} rows @param {(row: Row) => string} nameOf */
function timesTable(head, rows, nameOf) {
    const time = (/** @type {?number} */ ns) => (ns ? valueText('time', Math.abs(ns)) : ns === 0 && '0');
    const cellsOf = (/** @type {Row} */ row) => [
        html('code', nameOf(row)),
        html('span.tight', time(row.a_ns)),
        html('span.tight', time(row.b_ns)),
        html('span.tight', !!row.added_ns && (row.added_ns < 0 ? '−' : '+'), time(row.added_ns)),
    ];
    return rows.length > 0 && table([head, 'A', 'B', 'Added'], rows, cellsOf, 5);
}

/** @param {Remedy} remedy */
function remedyCells({flags, ratio, checked, changes_floating_point}) {
    return [
        html('code', flags),
        changeLabel(ratio, changeText('time', ratio)),
        (checked ? 'agree' : 'not checked') + (changes_floating_point ? '; it changes floating-point behaviour' : ''),
    ];
}

/** @param {string} title @param {Child[]} children */
function titled(title, ...children) {
    return children.some(Boolean) && html('div', html('h4', title), ...children);
}

/** @param {Account} account @returns {Child[]} */
function accountParts({findings, remedies, tried, functions, lines, notes, a, b, listings}) {
    return [
        findings.length > 0 &&
            table(['Finding', 'In', 'Evidence'], findings, finding => [
                html('b.tight', finding.kind),
                html('code', finding.function),
                prose(finding.evidence),
            ]),
        ...notes.map(note => html('p', prose(note))),
        titled(
            'Remedies',
            remedies.length > 0 && table(['Flags', 'Against B', 'Results'], remedies, remedyCells),
            tried.length > 0 && html('p.faint', `Did not help: ${tried.join(', ')}`)
        ),
        titled(
            'Where the time went',
            timesTable('Function', functions, row => row.name),
            lines.length > 0 && folded('By source line', () => [timesTable('Line', lines, row => row.line)])
        ),
        html('div.grid', listing('A', a, listings.a), listing('B', b, listings.b)),
    ];
}

/** @param {Explanation} explanation @param {Account} account */
function accountCard({a, b, kernel, ratio, started_at}, account) {
    const [low, high] = account.interval || [null, null];
    const isClear = account.verdict === 'slower' || account.verdict === 'faster';
    const {cc, flags, target} = account.b;
    const variant = [cc, flags, target && `-march=${target}`].filter(Boolean).join(' ');
    return card(
        html(
            'span',
            `${kernel} `,
            isClear ? measuredChange('time', {ratio, low, high}) : html('span.faint', `(${account.verdict})`)
        ),
        `A: ${pointText(a)}; B: ${pointText(b)}${variant && ` (${variant})`}; on ${dateText(started_at)}`,
        ...accountParts(account)
    );
}

/** @param {Explanation} explanation */
function explanationCard(explanation) {
    try {
        return accountCard(explanation, JSON.parse(explanation.document));
    } catch (error) {
        return card(explanation.kernel, `The stored explanation cannot be read: ${error}`);
    }
}

/** @param {Filter} passes @param {boolean} isFiltered */
function explanationsSection(passes, isFiltered) {
    const shown = DATA.explanations.filter(
        ({kernel, timed}) => !isFiltered || timed.rows.some(({series}) => passes({...SETTINGS[series], kernel}))
    );
    return paged('div', shown, 3, explanationCard);
}
