#include "core/lab/inspect.h"
char **inspect_locally(Lab *lab, const Point *point, Question question, GError **error)
{
    (void)lab, (void)point, (void)question, (void)error;
    return NULL;
}
