#include "words.h"

#include <unordered_set>

std::vector<std::string_view> distinct_words(const std::vector<std::string_view> &words)
{
    std::unordered_set<std::string_view> seen;
    std::vector<std::string_view> distinct;
    for (std::string_view word : words)
        if (seen.insert(word).second)
            distinct.push_back(word);
    return distinct;
}
