// The one transaction that puts a group's new rows into the target, with its foreign keys valid.
#pragma once

#include "engine/movers/postgres/lift.h"

typedef struct Delivery Delivery;

// Copies rows from the source into the target. If it fails, it sets the `culprit`.
typedef bool Fetcher(Delivery *delivery, GError **error);

struct Delivery {
    Group group;
    Backoff *backoff; // has the session
    GString *restore[LIFT_KINDS];
    bool keeps_keys;        // some foreign keys among the tables stay in force
    bool is_bound;          // and one of those refers to a table that is replaced
    const Arrival *culprit; // after a failure: the table that caused it, if that is known
    // Needed if a table is gathered, and if one is fetched.
    Fetcher *gather, *fetch;
    void *fetch_data;
};

// `arrivals` has pointers to Arrival, and is reordered. After any failure below, the session is of
// no more use.
void delivery_init(Delivery *delivery, Backoff *backoff, GPtrArray *arrivals, bool is_direct);
void delivery_clear(Delivery *delivery);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Delivery, delivery_clear)

// Begins, and gives dmfs a receipt for each table that is appended to.
bool delivery_begin(Delivery *delivery, GError **error);

// Staged and fetched tables then need only this. It waits for their locks for as long as it takes.
bool delivery_publish(Delivery *delivery, GError **error);
// Drops the stages that are left over then. In the same transaction, that would take locks that a
// large group needs.
void publish_tidy(Session *target, const GPtrArray *arrivals);

// A table that is filled by COPY is opened for it, and then closed. If it has to be locked against
// readers, opening soon gives up with ERROR_BUSY, so that the source's locks can be given back.
bool delivery_open(Delivery *delivery, bool is_large, GError **error);
bool delivery_may_give_up(const Delivery *delivery);
// Whether the COPY may be one with FREEZE.
bool delivery_may_freeze(const Delivery *delivery, const Arrival *arrival);
bool delivery_close(Delivery *delivery, GError **error);
// In place of all that: returns once the table's lock was to be had.
bool delivery_await_lock(Delivery *delivery, GError **error);
