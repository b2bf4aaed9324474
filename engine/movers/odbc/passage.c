// How one table's rows pass from the source's columns into the target's.
#include "engine/movers/odbc/passage.h"

#include "engine/base/text.h"
#include "engine/movers/common/sql.h"
#include "engine/movers/odbc/fit.h"

enum {
    SHOWN_BYTES = 60,
};

static bool is_alike(const Passage *passage, const Attribute *from, const Attribute *to)
{
    return passage->source->dialect == passage->target->dialect &&
           g_str_equal(from->type, to->type) &&
           g_strcmp0(from->capacity.labels, to->capacity.labels) == 0 &&
           (!to->capacity.charset || g_strcmp0(from->capacity.charset, to->capacity.charset) == 0);
}

static bool add_lane(Passage *passage, const Attribute *from, GError **error)
{
    const Layout *target = passage->target;
    const Attribute *to = layout_find(target, from->name);
    if (!to)
        return REFUSE(error, EINVAL, "target: %s has no column %s; add it", target->quoted,
                      from->quoted);
    if (from->capacity.traits & TRAIT_UNKNOWN)
        return REFUSE(error, ENOTSUP, "source: column %s has %s, so dmfs cannot read it exactly",
                      from->quoted, from->type);
    const Lane lane = {from, to, is_alike(passage, from, to), !to->is_nullable};
    if (to->generation)
        return (lane.is_alike && *to->generation &&
                g_strcmp0(from->generation, to->generation) == 0) ||
               REFUSE(error, EINVAL,
                      "target: column %s of %s is generated, so its values could change; make it "
                      "a plain column, or copy from a view that leaves it out",
                      to->quoted, target->quoted);
    if (g_ptr_array_find(passage->filled, to, NULL))
        return REFUSE(error, EINVAL, "target: two of the source's columns would go into %s of %s",
                      to->quoted, target->quoted);
    // Where any column can hold any value, only the values tell.
    if (!lane.is_alike && (to->capacity.traits & TRAIT_TAKES_ONLY_ITS_LIKE ||
                           (!passage->source->dialect->read_tagged &&
                            !form_converts(from->capacity.form, to->capacity.form))))
        return REFUSE(error, EINVAL,
                      "target: column %s of %s is %s, and %s on the source, so values could "
                      "change; alter it, or copy from a view that converts it",
                      to->quoted, target->quoted, to->type, from->type);
    g_array_append_val(passage->lanes, lane);
    g_ptr_array_add(passage->filled, (void *)to);
    return true;
}

// False if it is not copied.
static bool add_to_key(Passage *passage, const char *name)
{
    const Attribute *attribute = layout_find(passage->target, name);
    guint place = 0;
    if (!g_ptr_array_find(passage->filled, attribute, &place))
        return false;
    g_ptr_array_add(passage->key, (void *)attribute);
    g_array_index(passage->lanes, Lane, place).needs_value |= passage->task.mode == TASK_MERGE;
    return true;
}

static bool choose_key(Passage *passage, GError **error)
{
    const Layout *target = passage->target;
    const bool merges = passage->task.mode == TASK_MERGE;
    const size_t named = merges ? json_array_size(passage->task.key_columns) : 0;
    const GPtrArray *primary =
        merges || passage->source->key->len == 0 ? target->key : passage->source->key;
    for (size_t i = 0; i < (named ?: primary->len); i++) {
        const char *name = named ? json_string_value(json_array_get(passage->task.key_columns, i))
                                 : ((const Attribute *)primary->pdata[i])->name;
        if (!add_to_key(passage, name ?: "") && merges)
            return REFUSE(error, EINVAL, UNCOPIED_KEY_REFUSAL, target->quoted, name);
    }
    return !merges || passage->key->len > 0 ||
           REFUSE(error, EINVAL, NO_KEY_REFUSAL, target->quoted);
}

static bool lay_lanes(Passage *passage, GError **error)
{
    for (size_t i = 0; i < passage->source->width; i++) {
        if (!add_lane(passage, &passage->source->attributes[i], error))
            return false;
    }
    return choose_key(passage, error);
}

Passage *passage_from_note(const json_t *note, GError **error)
{
    if (!json_object_get(note, "source")) {
        error_set(error, EINVAL, "%s",
                  field_text(note, "error") ?: "the task has no note from this mover's begin step");
        return NULL;
    }
    g_autoptr(Passage) passage = g_new(Passage, 1);
    *passage = (Passage){
        .note = json_incref((json_t *)note),
        .creates_table = field_flag(note, "creates_table"),
        .lanes = g_array_new(false, false, sizeof(Lane)),
        .filled = g_ptr_array_new(),
        .key = g_ptr_array_new(),
    };
    if (!assignment_read(json_object_get(note, "task"), &passage->task, error))
        return NULL;
    passage->source = layout_from_description(json_object_get(note, "source"), error);
    if (passage->source)
        passage->target = layout_from_description(json_object_get(note, "target"), error);
    return passage->target && lay_lanes(passage, error) ? g_steal_pointer(&passage) : NULL;
}

static bool check_name(const Dialect *dialect, const char *name, GError **error)
{
    return dialect->name_bytes == 0 || strlen(name) <= dialect->name_bytes ||
           REFUSE(error, ENAMETOOLONG, "target: the name %s may take only %zu bytes",
                  text_quote(name).text, dialect->name_bytes);
}

Passage *passage_new(const json_t *object, const Layout *source, const Layout *target,
                     GError **error)
{
    const bool is_missing = !target->kind;
    for (size_t i = 0; is_missing && i < source->width; i++) {
        if (!check_name(target->dialect, source->attributes[i].name, error))
            return NULL;
    }
    if (!check_name(target->dialect, target->database, error) ||
        !check_name(target->dialect, target->name, error))
        return NULL;
    g_autoptr(Layout) declared = is_missing ? layout_declare(source, target, error) : NULL;
    if (is_missing && !declared)
        return NULL;
    g_autoptr(json_t) note =
        json_pack("{sO sO sO sb}", "task", object, "source", source->description, "target",
                  (declared ?: target)->description, "creates_table", is_missing);
    return passage_from_note(note, error);
}

void passage_free(Passage *passage)
{
    g_clear_pointer(&passage->source, layout_free);
    g_clear_pointer(&passage->target, layout_free);
    g_array_unref(passage->lanes);
    g_ptr_array_unref(passage->filled);
    g_ptr_array_unref(passage->key);
    json_decref(passage->note);
    g_free(passage);
}

// A merge keeps every number that it matches rows by. Text may change its letter case.
bool passage_keeps_values(const Passage *passage, const char *column)
{
    if (passage->task.mode != TASK_MERGE)
        return passage->task.mode != TASK_REPLACE;
    const Attribute *attribute = layout_find(passage->target, column);
    return attribute && attribute->capacity.form == FORM_INTEGER &&
           g_ptr_array_find(passage->key, attribute, NULL);
}

char *value_show(const Value *value)
{
    if (!value->bytes)
        return g_strdup("NULL");
    const char *quote = form_is_number(value->form) ? "" : "'";
    GString *out = g_string_new(value->form == FORM_BYTES ? "X'" : quote);
    size_t shown = MIN(value->length, SHOWN_BYTES);
    if (value->form == FORM_BYTES) {
        hex_append(out, value->bytes, shown);
    } else {
        while (shown > 0 && (value->bytes[shown] & 0xc0) == 0x80)
            shown--;
        text_append_printable(out, value->bytes, shown);
    }
    sql_append(out, "%s%s", shown < value->length ? "..." : "", quote);
    return g_string_free(out, false);
}

char *passage_name_row(const Passage *passage, const Value *row, int64_t number)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    for (guint i = 0, place = 0; i < passage->key->len; i++) {
        g_ptr_array_find(passage->filled, passage->key->pdata[i], &place);
        g_autofree char *value = value_show(&row[place]);
        g_string_append(sql_separate(names, ", "), passage_lane(passage, place)->from->name);
        g_string_append(sql_separate(values, ", "), value);
    }
    return names->len > 0 ? sql_format("the row (%s)=(%s)", names->str, values->str)
                          : sql_format("row %s, which has no key", text_number(number).text);
}
