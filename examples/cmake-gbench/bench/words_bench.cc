#include "words.h"

#include <benchmark/benchmark.h>
#include <string>

static void BM_count_words(benchmark::State &state)
{
    std::string text;
    for (int i = 0; i < state.range(0); i++)
        text += "word" + std::to_string(i) + " ";
    for (auto _ : state)
        benchmark::DoNotOptimize(count_words(text));
    state.SetBytesProcessed(state.iterations() * text.size());
}
BENCHMARK(BM_count_words)->Arg(2000);

static void BM_distinct_words(benchmark::State &state)
{
    std::vector<std::string> owned;
    for (int i = 0; i < state.range(0); i++)
        owned.push_back("word" + std::to_string(i / 2));
    std::vector<std::string_view> words(owned.begin(), owned.end());
    for (auto _ : state)
        benchmark::DoNotOptimize(distinct_words(words));
}
BENCHMARK(BM_distinct_words)->Arg(8)->Arg(2000);
