/* What a command is likely to cost, told without building anything. */
#pragma once

#include "core/config/config.h"
#include "core/repo/project.h"

typedef struct {
    const Project *project;
    const Config *config;
    const GRegex *filter;
    const GPtrArray *points;
    guint width; /* points that are compared with each other: 1 for a grid */
    bool is_search;
    double budget_s; /* 0 for the default */
} ForecastQuestion;

typedef struct {
    char **kernels; /* as the plain text of the work tree's kernel files names them */
    guint sources;  /* the most in a suite */
    guint commits;  /* between the ends of a search */
    guint builds;
    guint least_runs; /* if every suite is of commands, whose times are not known; else 0 */
    double least_timing_s, most_timing_s;
} Forecast;

bool forecast_make(const ForecastQuestion *question, Forecast *forecast, GError **error);
void forecast_clear(Forecast *forecast);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Forecast, forecast_clear)
