// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests for events whose PMU is unregistered. Included from core.c.
 */
#include "core_kunit.h"

static void running_child(struct kunit *test)
{
	struct perf_event_attr attr = { .read_format = TEST_TIMES, .inherit = 1 };
	struct test_event *e = test_open(test, attr, 0, -1, NULL);
	struct test_pmu *t = test->priv;
	struct test_reading before, after;
	struct perf_event *child;

	test_child_start(test);
	child = list_first_entry(&e->event->child_list, struct perf_event, child_list);
	before = test_read(test, e);

	/* Both tasks count the ticks, so both have to be on their CPUs. */
	for (bool ticked = false; !ticked; cond_resched()) {
		guard(raw_spinlock_irq)(&child->ctx->lock);
		ticked = child->state == PERF_EVENT_STATE_ACTIVE;
		if (ticked)
			atomic64_add(7, &t->ticks);
	}
	kunit_release_action(test, test_pmu_unregister, &t->pmu);

	after = test_read(test, e);
	KUNIT_EXPECT_EQ_MSG(test, after.first, 14, "wrong: 14 events read as %llu", after.first);
	KUNIT_EXPECT_GT(test, after.running, before.running);
	KUNIT_EXPECT_EQ(test, after.running, after.enabled);
}

static void revoked_group(struct kunit *test)
{
	struct perf_event_attr attr = { .read_format = TEST_GROUP };
	struct test_event *leader = test_open(test, attr, -1, test_other_cpu(test), NULL);
	struct test_event *sibling = test_open(test, attr, -1, leader->event->cpu, leader);
	struct test_pmu *t = test->priv;
	struct test_reading first, last;

	atomic64_add(7, &t->ticks);
	kunit_release_action(test, test_pmu_unregister, &t->pmu);

	first = test_read(test, leader);
	last = test_read(test, leader);
	KUNIT_EXPECT_EQ(test, first.first, 1);
	KUNIT_EXPECT_EQ(test, first.value[0], 7);
	KUNIT_EXPECT_MEMEQ(test, &first, &last, sizeof(first));
	KUNIT_EXPECT_EQ(test, test_read(test, sibling).value[0], 7);
}

static struct kunit_case perf_events_revoke_test_cases[] = {
	KUNIT_CASE(running_child),
	KUNIT_CASE(revoked_group),
	{}
};

static struct kunit_suite perf_events_revoke_test_suite = {
	.name = "perf_events_revoke",
	.init = test_pmu_init,
	.test_cases = perf_events_revoke_test_cases,
};

kunit_test_suite(perf_events_revoke_test_suite);
