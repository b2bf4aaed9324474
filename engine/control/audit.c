// Says who changed or commanded what, for the file `audit`.
#include "engine/control/audit.h"

#include "engine/base/secret.h"
#include "engine/base/text.h"
#include "engine/base/user.h"
#include "engine/store/audit_store.h"

enum {
    LONGEST_VALUE = 1000,
    LONGEST_DEED = 2500,
};

void audit_write(Engine *engine, const Author *author, const char *deed)
{
    if (!author || !author->path)
        return;
    const char *path = secret_is_in(author->path) ? "..." : author->path;
    g_autoptr(GString) line = g_string_new(user_name(author->user));
    text_append_printable(g_string_append_c(line, ' '), path, strnlen(path, LONGEST_VALUE));
    text_append_printable(g_string_append(line, ": "), deed, strnlen(deed, LONGEST_DEED));
    engine->audited = MAX(clock_now(), engine->audited + 1);
    audit_store_add(engine->store, engine->audited, line->str);
}

void audit_note(Engine *engine, const Author *author, const char *deed, const GError *refusal)
{
    g_autofree char *text =
        g_strconcat(deed ? deed : "", deed && refusal ? ": " : "", refusal ? "refused: " : "",
                    refusal ? refusal->message : "", NULL);
    store_begin(engine->store);
    audit_write(engine, author, text);
    store_commit(engine->store, NULL);
}

static void append_value(GString *out, const Record *record, SettingId id, Place place)
{
    Settings settings;
    settings_read(&settings, record);
    const char *value = settings_shown(&settings, id, place);
    const size_t length = strnlen(value, LONGEST_VALUE);
    text_append_length(g_string_append_c(out, '\''), value, length);
    text_append(out, value[length] ? "...'" : "'");
}

char *audit_describe_values(const Record *before, const Record *after, SettingId id, Place place)
{
    GString *deed = g_string_new(NULL);
    append_value(deed, before, id, place);
    append_value(g_string_append(deed, " -> "), after, id, place);
    return g_string_free(deed, false);
}

// Walks the records of some pages, which are in order.
typedef struct {
    GArray *pages;
    guint page;
    size_t offset;
    size_t size; // of the latest record
} Walk;

static const Record *walk_next(Walk *walk)
{
    for (; walk->page < walk->pages->len; walk->page++, walk->offset = 0) {
        const RecordPage *page = &g_array_index(walk->pages, RecordPage, walk->page);
        if (walk->offset == page->size)
            continue;
        const Record *record = (const Record *)(page->bytes + walk->offset);
        walk->size = record_size(record);
        walk->offset += walk->size;
        return record;
    }
    return NULL;
}

ChangeTally tally_objects(const RecordSet *before, const RecordSet *after)
{
    g_autoptr(GArray) gone = g_array_new(false, false, sizeof(RecordPage));
    g_autoptr(GArray) added = g_array_new(false, false, sizeof(RecordPage));
    record_set_compare(before, after, gone, added);
    Walk olds = {.pages = gone};
    Walk news = {.pages = added};
    ChangeTally tally = {0};
    const Record *old = walk_next(&olds);
    const Record *new = walk_next(&news);
    while (old && new) {
        const int order = strcmp(record_name(old), record_name(new));
        tally.removed += order < 0;
        tally.changed += order == 0 && (olds.size != news.size || memcmp(old, new, olds.size) != 0);
        old = order <= 0 ? walk_next(&olds) : old;
        new = order >= 0 ? walk_next(&news) : new;
    }
    for (; old; old = walk_next(&olds))
        tally.removed++;
    tally.added = record_set_count(after) + tally.removed - record_set_count(before);
    return tally;
}

void tally_append(GString *out, const char *what, ChangeTally tally)
{
    const size_t counts[] = {tally.added, tally.removed, tally.changed};
    static const char *const WORDS[] = {"added", "removed", "changed"};
    bool is_first = true;
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        if (counts[i] == 0)
            continue;
        if (is_first)
            text_append(g_string_append(out, out->len > 0 ? "; " : ""), what);
        text_append_number(g_string_append(out, is_first ? ": " : ", "), (int64_t)counts[i]);
        text_append(g_string_append_c(out, ' '), WORDS[i]);
        is_first = false;
    }
}
