#include "store/explanations.h"

#include "store/private.h"

bool store_explanation_add(Store *store, const StoreExplanation *explanation, GError **error)
{
    return database_run(
        store->database, "INSERT INTO explanation (run, a, b, kernel, ratio, document) VALUES (?, ?, ?, ?, ?, ?)",
        PARAMETERS(value_integer(store->run_id), value_text(explanation->a), value_text(explanation->b),
                   value_text(explanation->kernel), value_real(explanation->ratio), value_text(explanation->document)),
        error);
}
