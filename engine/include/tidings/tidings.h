/* The whole public API. Objects are not shared between threads unless their header says so. */
#pragma once

#include <tidings/catalog.h>
#include <tidings/components.h>
#include <tidings/dataset.h>
#include <tidings/error.h>
#include <tidings/experiment.h>
#include <tidings/host.h>
#include <tidings/inference.h>
#include <tidings/live.h>
#include <tidings/live_model.h>
#include <tidings/model.h>
#include <tidings/numerics.h>
#include <tidings/observable.h>
#include <tidings/overrides.h>
#include <tidings/pictures.h>
#include <tidings/pipe.h>
#include <tidings/plot.h>
#include <tidings/regression.h>
#include <tidings/results.h>
#include <tidings/stream.h>
#include <tidings/study.h>
#include <tidings/study_io.h>
#include <tidings/surrogate.h>
#include <tidings/table.h>
#include <tidings/text.h>
#include <tidings/writer.h>
