"""Compares published TensorFlow projects on tfops with the same projects on TensorFlow.

The projects and TensorFlow's results are kept in `.real_models_cache`. Keep the held-out models
and files for a final measurement: they say how tfops does on code that it was not tuned on.
"""

import argparse

from scripts.real_models import draw, generate_driver, model_driver, suite_driver


def main() -> bool:
    parser = argparse.ArgumentParser("python -m scripts.real_models", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    models = commands.add_parser("models", help="values and gradients of whole models")
    generate = commands.add_parser("generate", help="beam search with a pretrained GPT-2")
    suites = commands.add_parser("suites", help="the projects' own tests")
    commands.add_parser("draw", help="draw the test files again")
    for command in [models, generate, suites]:
        command.add_argument("-v", "--verbose", action="store_true", help="show tracebacks")
        command.add_argument(
            "--itself", action="store_true", help="run TensorFlow in the place of tfops"
        )
    for command in [models, suites]:
        command.add_argument("--held-out", action="store_true", help="take the held-out ones")
    models.add_argument(
        "--nudge", type=float, default=0.0, help="relative noise to put in that side's weights"
    )
    models.add_argument("names", nargs="*", metavar="NAME")
    suites.add_argument("files", nargs="*", metavar="FILE", help="any part of a drawn file's path")
    options = parser.parse_args()

    if options.command == "draw":
        draw.draw()
        return True
    side = "tensorflow" if options.itself else "tfops"
    if options.command == "models":
        return model_driver.report(
            options.names, options.held_out, side, options.nudge, options.verbose
        )
    if options.command == "generate":
        return generate_driver.report(side, options.verbose)
    return suite_driver.report(options.files, options.held_out, side, options.verbose)


if __name__ == "__main__":
    raise SystemExit(not main())
