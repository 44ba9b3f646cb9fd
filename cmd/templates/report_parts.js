// Pieces of the page. Text only ever becomes a text node, so nothing in the store can be markup.

/** @typedef {Node | string | null | false} Child */

/**
 * @template {Element} Made
 * @param {Made} node @param {Record<string, string | number>} attributes @param {Child[]} children
 */
function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
    for (const child of children) if (child) node.append(child);
    return node;
}

/** @param {string} name with any classes, as in "p.faint" @param {Child[]} children */
function html(name, ...children) {
    const [tag, ...classes] = name.split('.');
    return fill(document.createElement(tag), classes.length ? {class: classes.join(' ')} : {}, children);
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {Child[]} children */
function svg(tag, attributes, ...children) {
    return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** @param {string} text @param {(pressed: HTMLElement) => void} act */
function button(text, act) {
    const node = html('button', text);
    node.addEventListener('click', () => act(node));
    return node;
}

/** @param {Child} title @param {Child} subtitle @param {Child[]} children */
function card(title, subtitle, ...children) {
    return html('article.card', html('h3', title), subtitle && html('p.faint', subtitle), ...children);
}

/**
 * Draws the first items into `parent`, and returns a button for the next, which keeps a large page quick.
 * @template Item @param {Element} parent @param {Item[]} items @param {number} size @param {(item: Item) => Node} draw
 */
function pager(parent, items, size, draw) {
    let shown = 0;
    const more = button('', showMore);
    function showMore() {
        const next = items.slice(shown, shown + Math.max(size, Math.min(shown, 200)));
        parent.append(...next.map(item => draw(item)));
        shown += next.length;
        more.textContent = `Show more (${(items.length - shown).toLocaleString('en')} left)`;
        more.hidden = shown === items.length;
    }
    more.className = 'more';
    showMore();
    return more;
}

/** @template Item @param {string} name @param {Item[]} items @param {number} size @param {(item: Item) => Node} draw */
function paged(name, items, size, draw) {
    const parent = html(name);
    return items.length ? html('div', parent, pager(parent, items, size, draw)) : null;
}

/** @template Item @param {string[]} heads @param {Item[]} items @param {(item: Item) => Child[]} cellsOf */
function table(heads, items, cellsOf, size = 10) {
    const body = html('tbody');
    const more = pager(body, items, size, item =>
        html('tr', ...cellsOf(item).map(cell => (cell instanceof HTMLTableCellElement ? cell : html('td', cell))))
    );
    return html(
        'div.scroll',
        html('table', html('thead', html('tr', ...heads.map(head => html('th', head)))), body),
        more
    );
}

/** @param {string} summary @param {() => Child[]} draw called when it is first opened */
function folded(summary, draw) {
    const node = html('details', html('summary', summary));
    node.addEventListener('toggle', () => fill(node, {}, draw()), {once: true});
    return node;
}

/** @param {string} text */
function command(text) {
    const code = html('code', text);
    return html(
        'div.command',
        code,
        button('Copy', pressed => {
            /** @type {Selection} */ (getSelection()).selectAllChildren(code);
            // The newer clipboard interface is missing on a page that came by plain HTTP.
            pressed.textContent = document.execCommand('copy') ? 'Copied' : 'Selected';
        })
    );
}

/** @param {Commit} commit */
function commitLabel(commit) {
    return html('span', html('code', shortId(commit)), ' ', html('bdi', commit.subject));
}

/** @param {number} ratio @param {string} text */
function changeLabel(ratio, text) {
    return html(`span.tight.${ratio > 1 ? 'worse' : 'better'}`, text);
}

/** @param {HTMLElement} node @param {number} level from 0 to 1 */
function heated(node, level) {
    node.style.setProperty('--level', level.toFixed(2));
    return node;
}

/** @param {Child[]} lines @param {{x: number, y: number}} at in the window */
function showTooltip(lines, at) {
    const GAP = 14;
    const tip = byId('tooltip');
    tip.replaceChildren(...lines.filter(Boolean).map(line => html('div', line)));
    tip.hidden = false;
    tip.style.left = '0';
    const {width, height} = tip.getBoundingClientRect();
    tip.style.left = `${Math.max(0, at.x + 2 * GAP + width > innerWidth ? at.x - GAP - width : at.x + GAP)}px`;
    tip.style.top = `${Math.max(0, at.y + GAP + height > innerHeight ? at.y - GAP - height : at.y + GAP)}px`;
}

function hideTooltip() {
    byId('tooltip').hidden = true;
}

/** @param {HTMLElement} node @param {() => Child[]} linesOf */
function withTooltip(node, linesOf) {
    node.addEventListener('pointermove', event => showTooltip(linesOf(), event));
    node.addEventListener('pointerleave', hideTooltip);
    return node;
}

/** @param {Series} series @returns {Child[]} */
function latestLines({setting, latest}) {
    return [
        html('b', kernelText(setting)),
        variantText(setting),
        latest.status !== 'ok'
            ? `✕ ${latest.status}`
            : latest.value !== null && valueText(setting.metric, latest.value),
        latest.detail || intervalText(setting.metric, latest.low, latest.high),
        html('span.faint', `at ${revisionText(latest.revision, latest.dirty)}`),
    ];
}
