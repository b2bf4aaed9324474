// What a run was started with.
#include "engine/run/run_plan.h"

#include "engine/model/object.h"

RunPlan *run_plan_new(JobView *view)
{
    // So what is stored of a run does not depend on the source's tables.
    job_view_inherit(view);
    RunPlan *plan = g_rc_box_new(RunPlan);
    *plan = (RunPlan){view, planner_new(view), g_string_chunk_new(1024)};
    return plan;
}

RunPlan *run_plan_ref(RunPlan *plan)
{
    return g_rc_box_acquire(plan);
}

static void run_plan_clear(void *data)
{
    RunPlan *plan = data;
    planner_free(plan->planner);
    job_view_free(plan->view);
    g_string_chunk_free(plan->strings);
}

void run_plan_unref(RunPlan *plan)
{
    g_rc_box_release_full(plan, run_plan_clear);
}

// An unknown size is -1, and comes last.
static size_t bucket_of(const Sized *sized, unsigned shift)
{
    return UINT8_MAX - (((uint64_t)sized->size + 1) >> shift & UINT8_MAX);
}

// Stable, by one byte of the sizes. Comparing them instead takes several times as long.
static void sort_by_byte(const Sized *from, Sized *to, size_t count, unsigned shift)
{
    size_t starts[UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++)
        starts[bucket_of(&from[i], shift) + 1]++;
    for (size_t bucket = 1; bucket <= UINT8_MAX; bucket++)
        starts[bucket] += starts[bucket - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[bucket_of(&from[i], shift)]++] = from[i];
}

GArray *run_plan_largest_first(const RunPlan *plan)
{
    const RecordSet *objects = plan->view->objects;
    GArray *order =
        g_array_sized_new(false, false, sizeof(Sized), (guint)record_set_count(objects));
    RecordCursor cursor = {.set = objects};
    uint64_t bits = 0;
    for (const Record *object = NULL; (object = record_cursor_next(&cursor));) {
        const Sized sized = {object, object_size(object), order->len};
        g_array_append_val(order, sized);
        bits |= (uint64_t)sized.size + 1;
    }
    g_autofree Sized *spare = g_new(Sized, order->len);
    for (unsigned shift = 0; shift < 64 && bits >> shift; shift += 16) {
        sort_by_byte(&g_array_index(order, Sized, 0), spare, order->len, shift);
        sort_by_byte(spare, &g_array_index(order, Sized, 0), order->len, shift + 8);
    }
    return order;
}
