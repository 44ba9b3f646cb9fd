#pragma once

#include <string_view>
#include <vector>

// Words are parted by spaces.
std::size_t count_words(std::string_view text);

// Each word once, in the order of first use.
std::vector<std::string_view> distinct_words(const std::vector<std::string_view> &words);
