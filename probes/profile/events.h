/* Sampling by perf events' cpu-clock, which needs neither privileges nor hardware counters. */
#pragma once

#include "probes/profile/samples.h"

typedef struct Events Events;

/* Covers each program that this thread starts from now on, with its threads and children. NULL where perf events are
 * forbidden. */
Events *events_open(double period_ns);
void events_close(Events *events);

/* Waits for a buffer to fill, but no longer than that. */
void events_wait(const Events *events, int most_ms);

/* Moves what has arrived into `samples`, less the samples from before `since_us`. */
void events_drain(Events *events, Samples *samples, int64_t since_us);

/* The CPU time of those programs so far, and how much of it the samples that were not left out stand for. */
double events_cpu_ns(const Events *events);
double events_sampled_ns(const Events *events);

/* Whether time in the system is sampled too, as that of the code that called it. */
bool events_see_system(const Events *events);
