/* The plugin ABI. A plugin is a shared object that ends with TD_PLUGIN(...). */
#pragma once

#include <tidings/covariance.h>
#include <tidings/plugin/acquisition.h>
#include <tidings/plugin/descriptor.h>
#include <tidings/plugin/node.h>
#include <tidings/plugin/objective.h>
#include <tidings/plugin/renderer.h>
#include <tidings/plugin/surrogate.h>
#include <tidings/vector.h>
