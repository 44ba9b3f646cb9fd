#include "words.h"

#include <algorithm>

std::vector<std::string_view> distinct_words(const std::vector<std::string_view> &words)
{
    std::vector<std::string_view> distinct;
    for (std::string_view word : words)
        if (std::find(distinct.begin(), distinct.end(), word) == distinct.end())
            distinct.push_back(word);
    return distinct;
}
