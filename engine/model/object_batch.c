// The objects that one write brings, on their way into a job.
#include "engine/model/object_batch.h"

#include "engine/base/text.h"
#include "engine/model/bounds.h"
#include "engine/model/name.h"
#include "engine/model/record_sort.h"

enum {
    LARGEST_CHUNK_BYTES = 1 << 20,
    // Putting one object into a tree costs as much as copying this many into a new one.
    RECORDS_FOR_ONE_PUT = 100,
};

// Stands before each record, at any alignment.
typedef struct __attribute__((packed)) {
    SettingMask covered;
    bool is_pending;
} Label;

struct ObjectBatch {
    GSList *chunks; // they grow, as a site.json has a batch for each of its jobs
    char *free_start;
    size_t free_bytes, chunk_bytes, used_bytes;
    GHashTable *latest; // the records, which begin with their names
    GPtrArray *pending;
    GString *scratch;
    bool covers_all;
    ImpliedSettings *implied; // or NULL
    RecordSet *base;          // or NULL
    size_t total;             // of the objects in either
};

ObjectBatch *object_batch_new(void)
{
    ObjectBatch *batch = g_new(ObjectBatch, 1);
    *batch = (ObjectBatch){
        .latest = g_hash_table_new(name_hash, g_str_equal),
        .pending = g_ptr_array_new(),
        .scratch = g_string_new(NULL),
    };
    return batch;
}

void object_batch_free(ObjectBatch *batch)
{
    g_slist_free_full(batch->chunks, g_free);
    g_hash_table_unref(batch->latest);
    g_ptr_array_unref(batch->pending);
    g_string_free(batch->scratch, true);
    g_clear_pointer(&batch->base, record_set_unref);
    g_free(batch);
}

void object_batch_count_onto(ObjectBatch *batch, RecordSet *base)
{
    batch->base = record_set_ref(base);
    batch->total = record_set_count(base);
}

bool object_count_check(size_t count, GError **error)
{
    return count <= LIMIT_OBJECTS ||
           REFUSE(error, EFBIG,
                  "a job holds at most 1,000,000 objects, and a system as many tables");
}

bool object_refuse_twice(const char *name, GError **error)
{
    return REFUSE(error, EINVAL, "%s is there twice; give each object once", text_quote(name).text);
}

static Label *label_of(const void *record)
{
    return (Label *)record - 1;
}

static char *allocate(ObjectBatch *batch, size_t size)
{
    if (size > batch->free_bytes) {
        batch->chunk_bytes = MAX(size, MIN(2 * batch->chunk_bytes, LARGEST_CHUNK_BYTES));
        batch->free_bytes = batch->chunk_bytes;
        batch->free_start = g_malloc(batch->chunk_bytes);
        batch->chunks = g_slist_prepend(batch->chunks, batch->free_start);
    }
    batch->free_start += size;
    batch->free_bytes -= size;
    batch->used_bytes += size;
    return batch->free_start - size;
}

static size_t pack(ObjectBatch *batch, const Settings *object)
{
    batch->scratch->len = 0;
    record_append(batch->scratch, object);
    return batch->scratch->len;
}

static void store_packed(const ObjectBatch *batch, char *record, SettingMask covered)
{
    *label_of(record) = (Label){covered, .is_pending = true};
    memcpy(record, batch->scratch->str, batch->scratch->len);
}

// Returns whether the name is new.
static bool put(ObjectBatch *batch, const Settings *object, SettingMask covered)
{
    char *record = allocate(batch, sizeof(Label) + pack(batch, object)) + sizeof(Label);
    store_packed(batch, record, covered);
    g_ptr_array_add(batch->pending, record);
    return g_hash_table_add(batch->latest, record);
}

bool object_batch_add(ObjectBatch *batch, const Settings *object, SettingMask covered,
                      GError **error)
{
    if (!put(batch, object, covered))
        return object_refuse_twice(object->name, error);
    batch->total += !batch->base || !record_set_find(batch->base, object->name, NULL);
    return object_count_check(batch->total, error);
}

void object_batch_cover_all(ObjectBatch *batch)
{
    batch->covers_all = true;
}

void object_batch_cover_implied(ObjectBatch *batch, ImpliedSettings *implied)
{
    batch->implied = implied;
}

void object_batch_amend(ObjectBatch *batch, const Settings *object, SettingMask covered)
{
    // In place if it fits, or a row for each AMP would take memory for each AMP.
    char *earlier = g_hash_table_lookup(batch->latest, object->name);
    if (earlier && label_of(earlier)->is_pending &&
        pack(batch, object) <= record_size((const Record *)earlier))
        store_packed(batch, earlier, covered);
    else
        put(batch, object, covered);
}

const Record *object_batch_find(const ObjectBatch *batch, const char *name)
{
    return g_hash_table_lookup(batch->latest, name);
}

size_t object_batch_count(const ObjectBatch *batch)
{
    return g_hash_table_size(batch->latest);
}

size_t object_batch_memory(const ObjectBatch *batch)
{
    // An object has a place in the table and in the array, and both grow by doubling.
    return batch->used_bytes + object_batch_count(batch) * 4 * sizeof(void *);
}

size_t object_batch_pending(const ObjectBatch *batch)
{
    return batch->pending->len;
}

// The record with what its former self has to add. It lasts until the next call.
static const Record *complete(ObjectBatch *batch, const Record *record, const Record *former)
{
    if (!former || batch->covers_all)
        return record;
    const SettingMask covered = label_of(record)->covered;
    if ((record_given(former) & ~covered) == 0)
        return record;
    Settings object;
    Settings changes;
    settings_read(&object, former);
    settings_read(&changes, record);
    settings_merge(&object, &changes, covered | (batch->implied ? batch->implied(&object) : 0));
    record_append(g_string_truncate(batch->scratch, 0), &object);
    return (const Record *)batch->scratch->str;
}

static RecordSet *put_each(ObjectBatch *batch, RecordSet *onto, const RecordSet *former)
{
    RecordSet *set = record_set_ref(onto);
    for (guint i = 0; i < batch->pending->len; i++) {
        const Record *record = batch->pending->pdata[i];
        const char *name = record_name(record);
        g_autoptr(RecordSet) before = set;
        set = record_set_with(before, name,
                              complete(batch, record, record_set_find(former, name, NULL)));
    }
    return set;
}

static int compare_names(const Record *one, const Record *other)
{
    return one ? strcmp(record_name(one), record_name(other)) : 1;
}

static RecordSet *merge(ObjectBatch *batch, const RecordSet *onto, const RecordSet *former)
{
    const Record **records = (const Record **)batch->pending->pdata;
    const size_t count = batch->pending->len;
    record_sort(records, count);

    RecordSetBuilder *builder = record_set_builder_new();
    RecordCursor staying = {.set = onto};
    RecordCursor formers = {.set = former};
    const Record *stays = record_cursor_next(&staying);
    const Record *was = record_cursor_next(&formers);
    for (size_t i = 0; i < count; i++) {
        if (i + 8 < count)
            __builtin_prefetch(records[i + 8]);
        if (i + 1 < count && compare_names(records[i], records[i + 1]) == 0)
            continue;
        for (int order = 0; (order = compare_names(stays, records[i])) <= 0;
             stays = record_cursor_next(&staying))
            if (order < 0)
                record_set_builder_add(builder, stays);
        while (compare_names(was, records[i]) < 0)
            was = record_cursor_next(&formers);
        record_set_builder_add(
            builder, complete(batch, records[i], compare_names(was, records[i]) == 0 ? was : NULL));
    }
    for (; stays; stays = record_cursor_next(&staying))
        record_set_builder_add(builder, stays);
    return record_set_builder_finish(builder);
}

RecordSet *object_batch_apply(ObjectBatch *batch, RecordSet *onto, const RecordSet *former,
                              GError **error)
{
    for (guint i = 0; i < batch->pending->len; i++)
        label_of(batch->pending->pdata[i])->is_pending = false;
    const size_t copied = record_set_count(onto) + record_set_count(former);
    const bool are_few = batch->pending->len <= 1 + copied / RECORDS_FOR_ONE_PUT;
    g_autoptr(RecordSet) set = are_few ? put_each(batch, onto, former) : merge(batch, onto, former);
    g_ptr_array_set_size(batch->pending, 0);
    return object_count_check(record_set_count(set), error) ? g_steal_pointer(&set) : NULL;
}
