/* Spelling out a target or an -O level as single options, from what a compiler says of it.
 * Lists are NULL-terminated, and the caller's to free. */
#pragma once

/* "-mavx2" for each feature that is on, and "-mtune=...": from `gcc -Q --help=target`, or from clang's IR. */
char **options_of_gcc_target(const char *help);
char **options_of_llvm_function(const char *ir);

/* "-fx", "-fno-x", "-fx=value" or "--param=x=value" for each row of `gcc -Q --help=optimizers --help=params`. */
char **options_of_gcc_level(const char *help);

/* Those that a compiler's complaints do not quote. */
char **options_less_refused(char *const *options, const char *errors);

/* Puts each feature after those that it implies, and the tuning last. */
void options_sort_features(char **options);

/* What an option sets, whatever to: "-fx" for "-fno-x" and "-fx=2", "-O" for "-O3". */
char *option_key(const char *option);

/* "-mno-avx" for "-mavx" and the reverse; NULL for an option with a value. */
char *option_negation(const char *option);
