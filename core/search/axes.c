#include "core/search/axes.h"
bool search_axes(const Inquiry *inquiry, const Pair *ends, GPtrArray *culprits, Finding *finding, GError **error)
{
    return search_commits(inquiry, ends, culprits, finding, error);
}
bool search_deeper(const Inquiry *inquiry, Culprit *culprit, Finding *finding, GError **error)
{
    (void)inquiry, (void)culprit, (void)finding, (void)error;
    return true;
}
