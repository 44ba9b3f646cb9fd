/* Users' text in Markdown, as GitHub and GitLab read it. Strings that are returned are the caller's to free. */
#pragma once

#include <stdbool.h>

/* Text on one line, for a paragraph, a heading, a list item or a table's cell. Nothing in it is read as markup or HTML,
 * and it mentions nobody. */
char *markdown_text(const char *text);

/* A code span on one line. In a table, `is_cell` keeps a `|` from ending the cell. */
char *markdown_code(const char *text, bool is_cell);

/* A fenced block of any number of lines, which none of them can close. It ends in a newline. `language` may be "". */
char *markdown_block(const char *language, const char *text);
