#include "core/explain/isa.h"

#include "probes/text.h"

#include <stdlib.h>

#define FAILURE                                                                                                        \
    "(abort$|__assert|__chk_fail|_?_?exit$|.*(__throw_|assert_fail|verbose_abort|[pP]anic|out_of_(range|bounds)|"      \
    "bounds_error|_index_\\w*fail|_abort$)|__asan_report)"

/* Compilers use vector registers for single numbers too: in logic, shuffles and copies, and for constants and spills.
 */
#define X86_LOGIC "v?(p?xor|p?andn?|p?or|blendv|pternlog|cmp\\w*p[sd](?=.*%k))(?!.*%[yz]mm)"
#define X86_SHUFFLE "v?(p?unpck|p?shuf|p?ins|p?extr|mov[lh][lh]p)(?!.*%[yz]mm)"
#define X86_COPY "v?mov\\w+ (%\\w+,%\\w+$|\\(%rip\\),|.*\\(%rsp\\))|v?p?xor\\w* (%\\w+),\\g-1"
#define X86_PACKED ".*%[yz]mm|v?(p\\w+|\\w+p[sd]|mov(dq|nt)\\w+|cvt\\w*p[sd]2\\w+) .*%xmm"
#define X86_VECTOR "^(?!" X86_LOGIC "|" X86_SHUFFLE "|" X86_COPY ")(" X86_PACKED ")"

static const struct {
    const char *x86, *arm;
} PATTERNS[TRAIT_CHECK] = {
    [TRAIT_PADDING] = {"^(nop|xchg %ax,%ax|endbr)", "^(nop|bti)"},
    [TRAIT_BRANCH] = {"^j(?!mp)", "^(b\\.|[ct]bn?z )"},
    [TRAIT_JUMP] = {"^jmp", "^br?( |$)"},
    [TRAIT_RETURN] = {"^ret", "^ret"},
    [TRAIT_CALL] = {"^call", "^blr?( |$)"},
    [TRAIT_TRAP] = {"^(ud[12]|int3|hlt|callq? " FAILURE ")", "^(brk|udf|bl " FAILURE ")"},
    [TRAIT_VECTOR] =
        {X86_VECTOR,
         "^(?!mov|mvni|b(sl|it|if) |\\w+ q.*\\[sp)\\w+ (\\{? ?[vz]\\d+\\.\\d*[bhsd]\\b(?!\\[|\\}\\[)|q\\d)"},
    [TRAIT_FLOAT] = {"^v?(add|sub|mul|div|sqrt|min|max|u?comi|cmp\\w*|round|fn?m\\w+)s[sd] ",
                     "^f(add|sub|n?mul|div|sqrt|min\\w*|max\\w*|c?cmpe?|n?madd|n?msub) [hsd]\\d"},
    [TRAIT_FUSED] = {"^vfn?m(add|sub)", "^f(n?madd|n?msub|ml[as]|mad) "},
    [TRAIT_DIVIDE] = {"^(i?div[bwlq]?|v?div[sp][sd]) ", "^[suf]div "},
    [TRAIT_SELECT] = {"^(cmov|v?p?blend[vm]|vmov\\w+ %\\w+(,%\\w+)+\\{%k)",
                      "^(f?csel|cs?(inc|inv|neg)|bsl|bi[tf]|sel) "},
    [TRAIT_GATHER] = {"^vp?(gather|scatter)", "^(ld|st)\\w+ \\{.*\\[[^]]*z\\d"},
    [TRAIT_ATOMIC] = {"^(lock |mfence|xchg .*\\()",
                      "^(dmb|lda?x[rp]|stl?x[rp]|cas|swp|ld(add|set|clr|eor)|bl __aarch64_)"},
    [TRAIT_COMPARE] = {"^cmp[bwlq]? (?!\\$0x0,)", "^c?cmp (?!\\w+, #0x0$)"},
    [TRAIT_FLAGS] = {"^(cmp[bwlq]? |test|v?u?comi|bt|add|sub|and|or|xor|inc|dec|i?mul)",
                     "^(f?c?cm[pn]|tst|adds|subs|ands)"},
    [TRAIT_MEMORY] = {"^(?!lea|nop).*\\(", "^(ld|st)"},
    [TRAIT_STORE] = {"^(?!nop|cmp|test|prefetch|call|jmp|push|i?div|i?mul).*\\)(\\{%k\\d\\})?$", "^st"},
    [TRAIT_STACK] = {"^(?!lea).*(\\(%rsp\\)|-0x\\w+\\(%rbp\\))", "\\[(sp|x29)(, #-?\\w+)?\\]"},
};

unsigned isa_traits(const char *text, bool is_arm)
{
    unsigned traits = 0;
    for (Trait trait = 0; trait < TRAIT_CHECK; trait++)
        traits |= (unsigned)text_matches(is_arm ? PATTERNS[trait].arm : PATTERNS[trait].x86, text) << trait;
    return traits;
}

const char *isa_callee(const char *text, bool is_arm)
{
    return text_matches(is_arm ? "^bl? \\S" : "^(call|jmp)q? [^*]", text) ? strchr(text, ' ') + 1 : NULL;
}

int isa_vector_bytes(const char *text, bool is_arm)
{
    if (is_arm)
        return text_matches("\\bz\\d+\\.", text)                    ? ISA_SCALABLE
               : text_matches("\\bq\\d|\\.(16b|8h|4s|2d)\\b", text) ? 16
               : text_matches("\\bd\\d|\\.(8b|4h|2s)\\b", text)     ? 8
                                                                    : 0;
    return strstr(text, "%zmm")                                               ? 64
           : strstr(text, "%ymm")                                             ? 32
           : !strstr(text, "%xmm") || text_matches("^\\w+ss |^v?movd ", text) ? 0
           : text_matches("^v?mov(q|[lh]p[sd]) |^\\w+sd ", text)              ? 8
                                                                              : 16;
}

/* General registers come first, then from 32 the vector registers. x86's masks take the gap. */
static int register_number(const char *name, bool is_arm)
{
    static const char *const OLD[] = {"^[re]?a[xlh]$", "^[re]?c[xlh]$", "^[re]?d[xlh]$", "^[re]?b[xlh]$",
                                      "^[re]?spl?$",   "^[re]?bpl?$",   "^[re]?sil?$",   "^[re]?dil?$"};
    const char *digits = strpbrk(name, "0123456789");
    int number = digits ? (int)strtol(digits, NULL, 10) % 32 : -1;
    if (digits)
        return number + (is_arm ? (strchr("wx", *name) ? 0 : 32) : *name == 'r' ? 0 : *name == 'k' ? 16 : 32);
    for (size_t i = 0; i < G_N_ELEMENTS(OLD); i++)
        if (text_matches(OLD[i], name))
            return (int)i;
    return -1;
}

static int captured_register(const char *pattern, const char *text, bool is_arm)
{
    g_autofree char *name = text_capture(pattern, text);
    return name && *name ? register_number(name, is_arm) : -1;
}

static int captured_number(const char *pattern, const char *text)
{
    g_autofree char *digits = text_capture(pattern, text);
    return digits ? (int)(int64_t)g_ascii_strtoull(digits, NULL, 0) : 0;
}

static bool reads_destination(const char *text, bool is_arm)
{
    if (is_arm)
        return text_matches("^(f?ml[as]|fmad|bsl|bi[tf]|movk|bf\\w+|ins) ", text);
    return text_matches("^(?!v|k|mov|lea|set|cvt|pshuf|pop|sqrt|imul \\$|\\w+x )|^vfn?m|\\{%k\\d\\}$", text);
}

Operands isa_operands(const char *text, bool is_arm)
{
    g_auto(GStrv) names = text_capture_all(is_arm ? "(?<=[ \\[{])([wxbhsdqvz]\\d+)\\b" : "(?<!\\{)%(\\w+)", text);
    guint count = g_strv_length(names), destination = is_arm ? 0 : count - 1;
    bool writes = count && text_matches(is_arm ? "^(?!st|f?c?cm[pn]|tst|[ct]bn?z|bl?r)"
                                               : "^(?!cmp[bwlq]? |test|v?u?comi|push|call|jmp).*%\\w+(\\{.*\\})?$",
                                        text);
    bool is_zeroing = !is_arm && text_matches("^v?p?xor\\w* (%\\w+),\\1\\b", text);
    Operands operands = {0, writes ? register_number(names[destination], is_arm) : -1};
    for (guint i = 0; !is_zeroing && i < count; i++) {
        int number = register_number(names[i], is_arm);
        if (number >= 0 && (!writes || i != destination || reads_destination(text, is_arm)))
            operands.read |= UINT64_C(1) << number;
    }
    return operands;
}

Address isa_address(const char *text, bool is_arm)
{
    if (is_arm)
        return (Address){captured_register("\\[(\\w+)", text, true),
                         captured_register("\\[\\w+, ([wx]\\d+)", text, true),
                         1 << (captured_number("\\[.*(?:lsl|xtw) #(\\d)\\]", text) & 7),
                         captured_number("\\[\\w+, #(-?\\w+)\\]", text)};
    return (Address){captured_register("\\(%(\\w+)", text, false), captured_register("\\([^,)]*,%(\\w+)", text, false),
                     captured_number(",(\\d)\\)", text), captured_number("(-?0x\\w+)\\(", text)};
}

int isa_step(const char *text, bool is_arm, int *number)
{
    if (is_arm && text_matches("\\], #|\\]!", text)) {
        *number = isa_address(text, true).base;
        return captured_number("#(-?\\w+)(?:\\]!)?$", text);
    }
    *number = isa_operands(text, is_arm).written;
    int sign = text_matches("^(sub|dec)", text) ? -1 : 1;
    if (!is_arm && text_matches("^(inc|dec) %", text))
        return sign;
    bool is_step = text_matches(is_arm ? "^(add|sub)s? ([wx]\\d+), \\2, #\\w+$" : "^(add|sub) \\$\\w+,%", text);
    return is_step ? sign * captured_number("[#$](\\w+)", text) : 0;
}
