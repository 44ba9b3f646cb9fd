#include "probes/profile/profile.h"

#include "probes/text.h"

#include <jansson.h>
#include <math.h>

enum { LONGEST_INSTRUCTION = 15 };

static void location_free(Location *location)
{
    g_array_unref(location->frames);
    g_free(location);
}

static void stack_free(Stack *stack)
{
    g_ptr_array_unref(stack->locations);
    g_free(stack);
}

static void listing_free(Listing *listing)
{
    g_array_unref(listing->instructions);
    g_free(listing);
}

Profile *profile_new(void)
{
    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){.locations = g_ptr_array_new_with_free_func((GDestroyNotify)location_free),
                         .stacks = g_ptr_array_new_with_free_func((GDestroyNotify)stack_free),
                         .listings = g_ptr_array_new_with_free_func((GDestroyNotify)listing_free),
                         .remarks = g_array_new(FALSE, FALSE, sizeof(Remark)),
                         .sources = g_hash_table_new(g_str_hash, g_str_equal),
                         .notes = g_new0(char *, 1),
                         .strings = g_string_chunk_new(4096)};
    for (Count count = 0; count < COUNT_KINDS; count++)
        profile->counts[count] = NAN;
    return profile;
}

void profile_free(Profile *profile)
{
    g_ptr_array_unref(profile->locations);
    g_ptr_array_unref(profile->stacks);
    g_ptr_array_unref(profile->listings);
    g_array_unref(profile->remarks);
    g_hash_table_unref(profile->sources);
    g_strfreev(profile->notes);
    g_string_chunk_free(profile->strings);
    g_free(profile);
}

const char *profile_keep(Profile *profile, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return text ? g_string_chunk_insert_const(profile->strings, valid) : NULL;
}

void profile_note(Profile *profile, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    text_add_once(&profile->notes, profile_keep(profile, note));
}

Location *profile_add_location(Profile *profile, const char *module, uint64_t address)
{
    Location *location = g_new(Location, 1);
    *location = (Location){profile_keep(profile, module), address, g_array_new(FALSE, FALSE, sizeof(Frame))};
    g_ptr_array_add(profile->locations, location);
    return location;
}

Stack *profile_add_stack(Profile *profile, guint count)
{
    Stack *stack = g_new(Stack, 1);
    *stack = (Stack){g_ptr_array_new(), count};
    g_ptr_array_add(profile->stacks, stack);
    return stack;
}

Listing *profile_add_listing(Profile *profile, bool is_arm)
{
    Listing *listing = g_new(Listing, 1);
    *listing = (Listing){is_arm, g_array_new(FALSE, FALSE, sizeof(Instruction))};
    g_ptr_array_add(profile->listings, listing);
    return listing;
}

void profile_add_source(Profile *profile, const char *file, const char *text)
{
    g_hash_table_insert(profile->sources, (gpointer)profile_keep(profile, file), (gpointer)profile_keep(profile, text));
}

guint profile_sample_count(const Profile *profile)
{
    guint count = 0;
    for (guint i = 0; i < profile->stacks->len; i++)
        count += ((Stack *)profile->stacks->pdata[i])->count;
    return count;
}

const Frame *location_frame(const Location *location, guint index)
{
    return &g_array_index(location->frames, Frame, index);
}

const Instruction *listing_at(const Listing *listing, guint index)
{
    return &g_array_index(listing->instructions, Instruction, index);
}

int listing_find(const Listing *listing, uint64_t address)
{
    int found = -1;
    uint64_t least = LONGEST_INSTRUCTION;
    for (guint i = 0; least && i < listing->instructions->len; i++)
        if (address - listing_at(listing, i)->address < least) {
            least = address - listing_at(listing, i)->address;
            found = (int)i;
        }
    return found;
}

static json_t *write_location(const Location *location)
{
    json_t *frames = json_array();
    for (guint i = 0; i < location->frames->len; i++) {
        const Frame *frame = location_frame(location, i);
        json_array_append_new(frames, json_pack("[ssiib]", frame->function, frame->file ? frame->file : "", frame->line,
                                                frame->column, frame->is_library));
    }
    return json_pack("[sIo]", location->module, (json_int_t)location->address, frames);
}

static json_t *write_stack(const Stack *stack, GHashTable *numbers)
{
    json_t *locations = json_array();
    for (guint i = 0; i < stack->locations->len; i++)
        json_array_append_new(locations,
                              json_integer(GPOINTER_TO_INT(g_hash_table_lookup(numbers, stack->locations->pdata[i]))));
    return json_pack("[io]", stack->count, locations);
}

static json_t *write_listing(const Listing *listing, GHashTable *numbers)
{
    json_t *instructions = json_array();
    for (guint i = 0; i < listing->instructions->len; i++) {
        const Instruction *one = listing_at(listing, i);
        json_array_append_new(instructions,
                              json_pack("[IsIi]", (json_int_t)one->address, one->text, (json_int_t)one->target,
                                        GPOINTER_TO_INT(g_hash_table_lookup(numbers, one->location))));
    }
    return json_pack("[bo]", listing->is_arm, instructions);
}

#define PROFILE_FORMAT "{ss sf sf sb sb sb sb so so so so so so so}"

char *profile_write(const Profile *profile)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    json_t *locations = json_array(), *stacks = json_array(), *listings = json_array(), *remarks = json_array(),
           *notes = json_array(), *counts = json_array(), *sources = json_array();
    for (Count count = 0; count < COUNT_KINDS; count++)
        json_array_append_new(counts,
                              isfinite(profile->counts[count]) ? json_real(profile->counts[count]) : json_null());
    for (guint i = 0; i < profile->locations->len; i++) {
        g_hash_table_insert(numbers, profile->locations->pdata[i], GUINT_TO_POINTER(i));
        json_array_append_new(locations, write_location(profile->locations->pdata[i]));
    }
    for (guint i = 0; i < profile->stacks->len; i++)
        json_array_append_new(stacks, write_stack(profile->stacks->pdata[i], numbers));
    for (guint i = 0; i < profile->listings->len; i++)
        json_array_append_new(listings, write_listing(profile->listings->pdata[i], numbers));
    for (guint i = 0; i < profile->remarks->len; i++) {
        const Remark *remark = &g_array_index(profile->remarks, Remark, i);
        json_array_append_new(remarks,
                              json_pack("[sibs]", remark->file, remark->line, remark->is_missed, remark->text));
    }
    for (char **note = profile->notes; *note; note++)
        json_array_append_new(notes, json_string(*note));
    g_autofree const char **files = text_sorted_keys(profile->sources);
    for (const char **file = files; *file; file++)
        json_array_append_new(sources, json_pack("[ss]", *file, g_hash_table_lookup(profile->sources, *file)));
    json_auto_t *all = json_pack(PROFILE_FORMAT, "method", profile->method ? profile->method : "", "waiting",
                                 profile->waiting, "system", profile->system, "flushes", profile->flushes_subnormals,
                                 "subnormals", profile->met_subnormals, "interpreted", profile->is_interpreted, "wider",
                                 profile->is_wider, "locations", locations, "stacks", stacks, "listings", listings,
                                 "remarks", remarks, "notes", notes, "counts", counts, "sources", sources);
    return json_dumps(all, JSON_COMPACT);
}

static bool read_location(Profile *profile, json_t *row)
{
    const char *module;
    json_int_t address;
    json_t *frames;
    if (json_unpack(row, "[sIo]", &module, &address, &frames))
        return false;
    Location *location = profile_add_location(profile, module, address);
    for (size_t i = 0; i < json_array_size(frames); i++) {
        Frame frame;
        int is_library;
        if (json_unpack(json_array_get(frames, i), "[ssiib]", &frame.function, &frame.file, &frame.line, &frame.column,
                        &is_library))
            return false;
        frame.function = profile_keep(profile, frame.function);
        frame.file = *frame.file ? profile_keep(profile, frame.file) : NULL;
        frame.is_library = is_library;
        g_array_append_val(location->frames, frame);
    }
    return location->frames->len;
}

static bool read_stack(Profile *profile, json_t *row)
{
    int count;
    json_t *locations;
    if (json_unpack(row, "[io]", &count, &locations))
        return false;
    Stack *stack = profile_add_stack(profile, count);
    for (size_t i = 0; i < json_array_size(locations); i++) {
        size_t number = json_integer_value(json_array_get(locations, i));
        if (number >= profile->locations->len)
            return false;
        g_ptr_array_add(stack->locations, profile->locations->pdata[number]);
    }
    return count > 0 && stack->locations->len;
}

static bool read_listing(Profile *profile, json_t *row)
{
    int is_arm;
    json_t *instructions;
    if (json_unpack(row, "[bo]", &is_arm, &instructions))
        return false;
    Listing *listing = profile_add_listing(profile, is_arm);
    for (size_t i = 0; i < json_array_size(instructions); i++) {
        json_int_t address, target;
        const char *text;
        int location;
        if (json_unpack(json_array_get(instructions, i), "[IsIi]", &address, &text, &target, &location) ||
            (guint)location >= profile->locations->len)
            return false;
        Instruction one = {address, profile_keep(profile, text), target, profile->locations->pdata[location]};
        g_array_append_val(listing->instructions, one);
    }
    return listing->instructions->len;
}

static bool read_remark(Profile *profile, json_t *row)
{
    const char *file, *text;
    int line, is_missed;
    if (json_unpack(row, "[sibs]", &file, &line, &is_missed, &text))
        return false;
    Remark remark = {profile_keep(profile, file), line, is_missed, profile_keep(profile, text)};
    g_array_append_val(profile->remarks, remark);
    return true;
}

static bool read_note(Profile *profile, json_t *row)
{
    if (json_is_string(row))
        text_add_once(&profile->notes, json_string_value(row));
    return json_is_string(row);
}

static bool read_source(Profile *profile, json_t *row)
{
    const char *file, *text;
    if (json_unpack(row, "[ss]", &file, &text))
        return false;
    profile_add_source(profile, file, text);
    return true;
}

static bool read_rows(Profile *profile, json_t *rows, bool (*read_row)(Profile *, json_t *))
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!read_row(profile, json_array_get(rows, i)))
            return false;
    return true;
}

Profile *profile_read(const char *text)
{
    json_auto_t *all = json_loads(text, 0, NULL);
    g_autoptr(Profile) profile = profile_new();
    json_t *locations, *stacks, *listings, *remarks, *notes, *counts, *sources;
    const char *method;
    int flushes, subnormals, is_interpreted, is_wider;
    if (json_unpack(all, PROFILE_FORMAT, "method", &method, "waiting", &profile->waiting, "system", &profile->system,
                    "flushes", &flushes, "subnormals", &subnormals, "interpreted", &is_interpreted, "wider", &is_wider,
                    "locations", &locations, "stacks", &stacks, "listings", &listings, "remarks", &remarks, "notes",
                    &notes, "counts", &counts, "sources", &sources))
        return NULL;
    for (Count count = 0; count < COUNT_KINDS; count++)
        json_unpack(json_array_get(counts, count), "F", &profile->counts[count]);
    profile->method = profile_keep(profile, method);
    profile->flushes_subnormals = flushes;
    profile->met_subnormals = subnormals;
    profile->is_interpreted = is_interpreted;
    profile->is_wider = is_wider;
    bool ok = read_rows(profile, locations, read_location) && read_rows(profile, stacks, read_stack) &&
              read_rows(profile, listings, read_listing) && read_rows(profile, remarks, read_remark) &&
              read_rows(profile, notes, read_note) && read_rows(profile, sources, read_source);
    return ok ? g_steal_pointer(&profile) : NULL;
}
