// Getting a file's content. What is large is rendered from a snapshot, off the event loop.
#include "fs/content.h"

#include "engine/base/background.h"
#include "fs/claim.h"

enum {
    KEPT_BYTES = 96 << 20, // of one document's rows
    KEPT_BYTES_FOR_AN_OBJECT = 2048,
    INDEX_BYTES_FOR_AN_OBJECT = 16, // to put them in another order
};

typedef struct {
    ContentDone *done;
    void *data;
    bool keeps;
} Asker;

struct Showing {
    Content content;
    Node *node;
    Claim *claim; // the document's
    int argument;
    int64_t changed, version;
    Asker first;
    GSList *others; // of Asker: those who came for the same version meanwhile
};

void content_defer(Content *content, Render *render, void *snapshot, GDestroyNotify release,
                   size_t objects)
{
    content->render = render;
    content->snapshot = document_keep(content->document, snapshot, release);
    content->objects = objects;
    content->snapshot_bytes = objects * INDEX_BYTES_FOR_AN_OBJECT;
}

// All three only rise. The entity's time covers what leaves the numbers alone, such as a new name.
static int64_t version_of(const Subject *subject)
{
    const int64_t second = subject->row->tells_time ? g_get_real_time() / G_USEC_PER_SEC : 0;
    return subject_changed(subject) + subject->entity->changed + second;
}

bool content_is_current(const Node *node, const Subject *subject)
{
    return node->row->is_large && node->shown.version == version_of(subject);
}

// A small file's time moves only when its content does, whatever else its entity has been through.
static void remember(const Showing *showing)
{
    Shown *shown = &showing->node->shown;
    Document *document = showing->content.document;
    const bool is_large = showing->node->row->is_large;
    const guint hash = is_large ? 0 : g_string_hash(document_text(document));
    if (is_large && (showing->content.error || showing->version < shown->version))
        return;
    if (is_large || !shown->version)
        shown->time = showing->changed;
    else if (hash != shown->hash || document_size(document) != shown->size)
        shown->time = showing->changed > shown->time ? showing->changed : g_get_real_time();
    shown->version = showing->version;
    shown->size = document_size(document);
    shown->hash = hash;

    g_clear_pointer(&shown->document, document_unref);
    if (is_large && showing->node->handles.length > 0 && claim_check(showing->claim, NULL))
        shown->document = document_ref(document);
}

static void render(void *data)
{
    const Showing *showing = data;
    showing->content.render(showing->content.snapshot, showing->argument,
                            showing->content.document);
}

static void answer(void *one, void *shown)
{
    const Asker *asker = one;
    const Showing *showing = shown;
    g_autoptr(GError) refusal = NULL;
    if (asker->keeps && !showing->content.error)
        claim_check(showing->claim, &refusal);
    const GError *error = refusal ? refusal : showing->content.error;
    asker->done(asker->data, error ? NULL : showing->content.document, error);
}

static void show(Showing *showing, const Subject *subject);

static void on_rendered(void *data)
{
    Showing *showing = data;
    Content *content = &showing->content;
    Subject subject;
    if (content->only_prepares && !content->error && node_resolve(showing->node, &subject)) {
        document_unref(content->document);
        *content = (Content){.is_prepared = true};
        show(showing, &subject);
        return;
    }
    if (content->only_prepares && !content->error)
        error_set(&content->error, ENOENT, "it has been removed");
    claim_resize(showing->claim, content->snapshot_bytes + document_memory(content->document));
    remember(showing);
    if (showing->node->shown.coming == showing)
        showing->node->shown.coming = NULL;
    answer(&showing->first, showing);
    g_slist_foreach(showing->others, answer, showing);
    g_slist_free_full(showing->others, g_free);
    document_unref(content->document);
    g_clear_error(&content->error);
    node_unref(showing->node);
    g_free(showing);
}

// Where room is short, less text is kept. Only the snapshot must fit.
static bool make_room(Showing *showing)
{
    Content *content = &showing->content;
    claim_resize(showing->claim, content->snapshot_bytes);
    if (showing->first.keeps && !claim_check(showing->claim, &content->error))
        return false;
    const size_t wanted = MIN(KEPT_BYTES, content->objects * KEPT_BYTES_FOR_AN_OBJECT);
    // A stat of a file that nobody has open needs only the size.
    const bool will_be_read = showing->first.keeps || showing->node->handles.length > 0;
    const size_t kept =
        will_be_read && !content->only_prepares ? MIN(wanted, claims_room_for_text()) : 0;
    document_limit(content->document, kept);
    claim_resize(showing->claim, content->snapshot_bytes + kept);
    return true;
}

static void show(Showing *showing, const Subject *subject)
{
    showing->changed = subject_changed(subject);
    showing->version = version_of(subject);
    Content *content = &showing->content;
    content->document = document_new();
    showing->claim =
        document_keep(content->document, claim_new(showing->node), (GDestroyNotify)claim_free);
    claim_objects_of(showing->claim, subject);
    subject->row->show(subject, content);
    if (content->render && make_room(showing))
        background_compute(content->objects, render, on_rendered, showing);
    else
        on_rendered(showing);
}

static void ask(Node *node, const Subject *subject, Asker asker)
{
    if (node->shown.document && content_is_current(node, subject)) {
        asker.done(asker.data, node->shown.document, NULL);
        return;
    }
    Showing *showing = node->shown.coming;
    if (showing && showing->version == version_of(subject)) {
        showing->others = g_slist_prepend(showing->others, g_memdup2(&asker, sizeof asker));
        return;
    }
    showing = g_new(Showing, 1);
    *showing = (Showing){.node = node_ref(node), .argument = node->row->argument, .first = asker};
    node->shown.coming = node->row->is_large ? showing : NULL;
    show(showing, subject);
}

void content_get(Node *node, const Subject *subject, ContentDone *done, void *data)
{
    ask(node, subject, (Asker){done, data, .keeps = true});
}

void content_peek(Node *node, const Subject *subject, ContentDone *done, void *data)
{
    ask(node, subject, (Asker){done, data, .keeps = false});
}
