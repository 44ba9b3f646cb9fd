#include "words.h"

std::size_t count_words(std::string_view text)
{
    std::size_t count = 0;
    char previous = ' ';
    for (char c : text) {
        count += previous == ' ' && c != ' ';
        previous = c;
    }
    return count;
}
