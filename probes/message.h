/* The lines that the kernel runtime writes. Numbers are decimal; a double goes as the integer of its bits.
 *
 *     sweep VALUE NAME                                   a value of a sweep, when listing
 *     ready THREADED PEAK_KIB                        waiting for an order
 *     own NS                                             the next batch's time by the kernel's own clock
 *     metered COUNT BYTES                                what the next batch added to the meter
 *     batch WALL_NS PAUSED_NS CPU_NS WAITS PREEMPTIONS
 *     work AMOUNT UNIT
 *     exact TEXT                                         a result
 *     near VALUE TOLERANCE                               a result
 *     empty NS                                           a repeat of an empty loop
 *     error TEXT                                         the kernel misused the API
 *     done
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    MESSAGE_SWEEP,
    MESSAGE_READY,
    MESSAGE_OWN,
    MESSAGE_METERED,
    MESSAGE_BATCH,
    MESSAGE_WORK,
    MESSAGE_EXACT,
    MESSAGE_NEAR,
    MESSAGE_EMPTY,
    MESSAGE_ERROR,
    MESSAGE_DONE,
} MessageKind;

enum { MESSAGE_MAX_NUMBERS = 5 };

typedef struct {
    MessageKind kind;
    union {
        int64_t integer;
        double real;
    } numbers[MESSAGE_MAX_NUMBERS];
    const char *text; /* points into the line */
} Message;

/* False if `line`, which has no newline, is none of the above. */
bool message_parse(const char *line, Message *message);
