/* The lab that is this machine. */
#pragma once

#include "core/config/config.h"
#include "core/config/progress.h"
#include "core/lab/lab.h"
#include "core/repo/project.h"

/* What it points to must outlive the lab. */
typedef struct {
    Project *project;
    const Config *config;
    const GRegex *filter; /* which cases the user chose; NULL for all */
    double timeout_s;     /* of one process; 0 to scale it from the first good run of the same case */
    Metric metric;
    guint32 seed;
    Progress progress;
} LocalSettings;

Lab *local_lab_new(const LocalSettings *settings, GError **error);
