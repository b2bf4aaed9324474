// Reads job.xml: takes the elements that dmfs knows, and notes or refuses the others.
#include "engine/base/text.h"
#include "engine/format/xml_item.h"
#include "engine/format/xml_stream.h"
#include "engine/model/name.h"

// An element that is open.
typedef struct {
    XmlNode node;
    const XmlElement *element; // NULL if it is not known
    XmlItem *item;             // the innermost database, table or view
    uint64_t seen;             // a bit for each row of XML_ELEMENTS that has stood in it
    bool is_weighty;
} XmlFrame;

typedef struct {
    Reader reader;
    XmlStream *stream;
    XmlFrame frames[XML_MOST_DEPTH + 1]; // the first stands for the document
    size_t depth;
    char *weighty; // the open element that can be ignored only if it is empty
    Draft job;
    XmlItem database;
    XmlItem relation; // a table or a view
} XmlReader;

static bool is_passed_over(XmlNode node)
{
    return node >= NODE_USER;
}

static bool is_selected(const char *const *attributes)
{
    for (; *attributes; attributes += 2)
        if (g_str_equal(attributes[0], "selection"))
            return g_ascii_strcasecmp(attributes[1], "unselected") != 0;
    return false;
}

// Whether an element that dmfs does not know, or not at this place, selects rows of its own.
static bool selects_rows(const char *name, const char *const *attributes)
{
    static const char *const DEFINITIONS[] = {
        "index",    "trigger",        "macro",          "stored_procedure",
        "function", "function_alias", "foreign_server", NULL};
    return is_selected(attributes) && !g_strv_contains(DEFINITIONS, name);
}

// Whether it is, or is a misspelling of, one that says what is copied or where to.
static bool names_table(const char *name)
{
    static const char *const CHOICES[] = {"table",           "view",         "database",
                                          "target_database", "target_table", "target_name",
                                          "view_data_table"};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(CHOICES); i++)
        if (text_is_slip_of(lower, CHOICES[i]))
            return true;
    return false;
}

static bool begin_unknown(XmlReader *xml, XmlFrame *frame, XmlNode parent, const char *name,
                          const char *const *attributes, GError **error)
{
    // A stray < in a password makes an element of the rest of it, so that has no name to show.
    frame->node = NODE_PASSWORD;
    if (parent == NODE_PASSWORD)
        return true;
    if (parent == NODE_DOCUMENT)
        return REFUSE(error, EINVAL, "the root element is %s, not dmCreate", text_quote(name).text);
    if (strcasestr(name, "password")) {
        reader_note(&xml->reader, "%s is dropped: dmfs stores no password", text_quote(name).text);
        return true;
    }
    frame->node = NODE_IGNORED;
    if (parent == NODE_KEY_COLUMNS)
        return xml_refuse_loss(name, error);
    if (parent >= NODE_JOB_NAME && !is_passed_over(parent))
        return REFUSE(error, EINVAL, "%s holds only text; write < as &lt;",
                      frame[-1].element->name);
    if (selects_rows(name, attributes))
        return xml_refuse_loss(name, error);
    if (!xml->weighty &&
        (xml_name_shapes_rows(name) || (!is_passed_over(parent) && names_table(name)))) {
        xml->weighty = g_strdup(name);
        frame->is_weighty = true;
    }
    if (!is_passed_over(parent))
        reader_note(&xml->reader, "the element %s is ignored", text_quote(name).text);
    return true;
}

static bool check_once(XmlFrame *parent, const XmlElement *element, GError **error)
{
    const uint64_t bit = (uint64_t)1 << (element - XML_ELEMENTS);
    const bool is_repeat = (parent->seen & bit) != 0;
    parent->seen |= bit;
    return !is_repeat || REFUSE(error, EINVAL, "%s is there twice; give it once", element->name);
}

static bool begin(void *data, const char *name, const char *const *attributes, GError **error)
{
    XmlReader *xml = data;
    XmlFrame *parent = &xml->frames[xml->depth++];
    XmlFrame *frame = parent + 1;
    *frame = (XmlFrame){.element = xml_element_find(parent->node, name), .item = parent->item};
    if (!frame->element)
        return begin_unknown(xml, frame, parent->node, name, attributes, error);

    frame->node = frame->element->node;
    switch (frame->node) {
    case NODE_DATABASE:
    case NODE_TABLE:
    case NODE_VIEW:
        frame->item = frame->node == NODE_DATABASE ? &xml->database : &xml->relation;
        return xml_item_begin(frame->item, frame->node, attributes, &xml->reader, error);
    case NODE_VIEWS:
    case NODE_KEY_COLUMN:
        return true;
    default:
        return check_once(parent, frame->element, error);
    }
}

static Draft *draft_at(XmlReader *xml, const XmlFrame *frame)
{
    return frame->item ? &frame->item->object : &xml->job;
}

// Two elements, or an element and an instruction, may speak of one setting.
static bool give(Draft *draft, SettingId id, const char *text, GError **error)
{
    g_autofree char *earlier =
        settings_given(&draft->settings, id) ? g_strdup(draft->settings.text[id]) : NULL;
    return draft_parse(draft, id, text, error) &&
           (!earlier || g_strcmp0(earlier, settings_text(&draft->settings, id)) == 0 ||
            REFUSE(error, EINVAL, "%s is given twice, with different values; give it once",
                   SETTINGS[id].name));
}

static bool end_setting(XmlReader *xml, const XmlFrame *frame, const char *text, GError **error)
{
    Draft *draft = draft_at(xml, frame);
    const SettingId id = frame->element->setting;
    if (*text && (SETTINGS[id].type == VALUE_SQL || SETTINGS[id].type == VALUE_TEXT ||
                  g_ascii_strcasecmp(text, "unspecified") != 0))
        return give(draft, id, text, error) || REFUSE_WITHIN(error, "%s: ", frame->element->name);
    // It unsets, but not what another element has just set: there are two for data_streams.
    draft->covered |= SETTING_BIT(id);
    return true;
}

static bool end_overwrite(XmlReader *xml, const XmlFrame *frame, const char *text, GError **error)
{
    bool overwrites = false;
    return !*text || g_ascii_strcasecmp(text, "unspecified") == 0 ||
           (xml_parse_boolean(frame->element->name, text, &overwrites, error) &&
            give(&xml->job, SETTING_MODE,
                 overwrites ? setting_keyword(SETTING_MODE, MODE_REPLACE) : "", error));
}

static void end_foreign_system(XmlReader *xml, const XmlElement *element)
{
    if (settings_given(&xml->job.settings, element->setting))
        return;
    xml->job.covered &= ~SETTING_BIT(element->setting);
    reader_note(&xml->reader, "%s is ignored; write that system's name to the job's %s",
                element->name, SETTINGS[element->setting].name);
}

static bool end(void *data, const char *text, GError **error)
{
    XmlReader *xml = data;
    const XmlFrame *frame = &xml->frames[xml->depth--];
    if (xml->weighty && *text)
        return xml_refuse_loss(xml->weighty, error);
    if (frame->is_weighty)
        g_clear_pointer(&xml->weighty, g_free);
    switch (frame->node) {
    case NODE_JOB:
        draft_merge_into(&xml->job, xml->reader.patches->pdata[0]);
        xml->reader.is_whole = true;
        return true;
    case NODE_DATABASE:
        return xml_item_end_database(frame->item, &xml->reader, error);
    case NODE_TABLE:
        return xml_item_end_table(frame->item, &xml->database, &xml->reader, error);
    case NODE_VIEW:
        return xml_item_end_view(frame->item, &xml->reader, error);
    case NODE_SETTING:
        return end_setting(xml, frame, text, error);
    case NODE_OVERWRITE:
        return end_overwrite(xml, frame, text, error);
    case NODE_KEY_COLUMN:
        return xml_item_take_key(frame->item, text, error);
    case NODE_KEY_COLUMNS:
        return !*text || REFUSE(error, EINVAL, "key_columns holds each column in a key_column");
    case NODE_ROW_COUNT:
    case NODE_COMPARISON:
        if (*text)
            reader_note(&xml->reader, "%s needs no setting: %s", frame->element->name,
                        frame->node == NODE_ROW_COUNT
                            ? "verify is at least rows, so a mover that can counts them"
                            : "a mover that can compares the definitions, as schema says");
        return true;
    case NODE_NAME:
    case NODE_DATABASE_NAME:
    case NODE_TARGET_DATABASE:
    case NODE_TARGET_DATABASE_NAME:
    case NODE_TARGET_TABLE_NAME:
        return xml_item_take_name(frame->item, frame->node, text, error);
    case NODE_USER:
        if (*text)
            reader_note(&xml->reader, "%s is ignored: the user is a setting of the system",
                        frame->element->name);
        return true;
    case NODE_FOREIGN_SYSTEM:
        end_foreign_system(xml, frame->element);
        return true;
    default:
        return true;
    }
}

static bool instruct(void *data, const char *target, const char *text, GError **error)
{
    XmlReader *xml = data;
    const XmlFrame *frame = &xml->frames[xml->depth];
    if (!g_str_equal(target, XML_INSTRUCTION) || is_passed_over(frame->node))
        return true;
    const size_t key_length = strcspn(text, " ");
    g_autofree char *key = g_strndup(text, key_length);
    g_autofree char *value = g_uri_unescape_string(text + key_length, NULL);
    if (value && frame->item && g_str_equal(key, "name"))
        return object_name_parse(text_trim(value), g_string_truncate(frame->item->object.name, 0),
                                 error);
    const SettingId id = setting_find(frame->item ? PLACE_OBJECT : PLACE_JOB, key);
    if (!value || id == SETTING_COUNT || xml->depth == 0)
        return REFUSE(error, EINVAL, "<?dmfs takes a setting of this element, and its value");
    return give(draft_at(xml, frame), id, value, error);
}

static bool feed(Reader *reader, const char *bytes, size_t length, GError **error)
{
    return xml_stream_feed(((XmlReader *)reader)->stream, bytes, length, error);
}

static bool judge(Reader *reader, GError **error)
{
    return xml_stream_check_end(((XmlReader *)reader)->stream, error);
}

static void clear(Reader *reader)
{
    XmlReader *xml = (XmlReader *)reader;
    xml_stream_free(xml->stream);
    g_free(xml->weighty);
    draft_clear(&xml->job);
    xml_item_clear(&xml->database);
    xml_item_clear(&xml->relation);
}

Reader *job_xml_reader_new(void)
{
    static const XmlHandlers HANDLERS = {begin, end, instruct};
    XmlReader *xml = reader_new(sizeof *xml);
    xml->reader.feed = feed;
    xml->reader.judge = judge;
    xml->reader.clear = clear;
    xml->stream = xml_stream_new(&HANDLERS, xml);

    draft_reset(&xml->job);
    for (const XmlElement *element = XML_ELEMENTS; element->name; element++)
        if (element->node == NODE_SETTING && !element->is_only_read)
            xml->job.covered |= SETTING_BIT(element->setting);
    xml->job.covered &= ~SETTING_BIT(SETTING_WHERE);

    Patch *patch = patch_new(ENTITY_JOB, "");
    patch->objects = object_batch_new();
    object_batch_cover_implied(patch->objects, xml_item_implied);
    patch->replaces_objects = true;
    g_ptr_array_add(xml->reader.patches, patch);
    return &xml->reader;
}
