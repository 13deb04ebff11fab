"""The `duelbudget` command."""

import argparse
import sys
from pathlib import Path

from duelbudget import __version__
from duelbudget.cli import campaign as campaign_command
from duelbudget.pipeline.failures import plain_errors
from duelbudget.support.code_hashes import PACKAGE
from duelbudget.support.errors import InputError
from duelbudget.support.locations import RAW_DATA

STUDY_HELP = "a study file, or the name of a bundled study, such as `published`"


def main() -> None:
    parser = make_parser()
    options, others = parser.parse_known_args()
    if others and options.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        with plain_errors():
            _act(options, others)
    except KeyboardInterrupt:
        sys.exit(130)


def _act(options: argparse.Namespace, others: list[str]) -> None:
    """Each command imports what it needs, so that the others start quickly."""
    if options.command == "init":
        _init(options.file)
    elif options.command == "check":
        from duelbudget.api.studies import load
        from duelbudget.cli.check import describe_study

        print(*describe_study(load(options.study)), sep="\n")
    elif options.command == "run":
        from duelbudget.cli.run import run_study

        run_study(options, others)
    elif options.command == "trace":
        from duelbudget.cli.trace import trace

        which = options.study, options.instance, options.policy, options.point, options.repetition
        print(*trace(*which, options.until_round, options.interpret, options.out), sep="\n")
    elif options.command == "pack":
        from duelbudget.api.archive.packing import pack

        pack(options.study, options.file, options.results, options.cores, not options.not_blind)
    elif options.command == "verify":
        sys.dont_write_bytecode = True
        from duelbudget.api.archive.verifying import verify

        sys.exit(0 if verify(options.file, options.cores, options.downloads) else 1)
    else:
        campaign_command.run(options)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("duelbudget", description="Dueling bandits under a budget.")
    parser.add_argument("--version", action="version", version=f"duelbudget {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    init = commands.add_parser("init", help="write a commented starter study")
    init.add_argument(
        "file", nargs="?", type=Path, default="study.yaml", help="default: study.yaml"
    )
    check = commands.add_parser("check", help="validate a study and summarise its data")
    check.add_argument("study", help=STUDY_HELP)
    run = commands.add_parser(
        "run",
        help="run a study",
        epilog="Any other flag after STUDY goes to Snakemake. A study that names a policy file "
        "runs that file's code.",
        allow_abbrev=False,
    )
    run.add_argument("study", help=STUDY_HELP)
    run.add_argument("-c", "--cores", metavar="N", help="default: all")
    run.add_argument("--results", default="results", metavar="DIR", help="default: ./results")
    run.add_argument("--profile", help="`slurm`, or the folder of a Snakemake profile")
    run.add_argument("-C", "--config", nargs="+", action="extend", default=[], metavar="KEY=VALUE")
    trace = commands.add_parser("trace", help="replay one run, round by round")
    trace.add_argument("study", help=f"{STUDY_HELP}, or the folder of a study's results")
    trace.add_argument("instance")
    trace.add_argument("policy")
    trace.add_argument("--repetition", type=int, default=0, metavar="N", help="default: 0")
    trace.add_argument(
        "--point", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="in a sweep"
    )
    trace.add_argument("--until-round", type=int, metavar="N", help="default: the whole run")
    trace.add_argument(
        "--interpret", action="store_true", help="do not compile, so print and breakpoint() work"
    )
    trace.add_argument("--out", type=Path, default="traces", metavar="DIR", help="default: traces")
    pack = commands.add_parser(
        "pack",
        help="write one file with a study, all that it used and its results",
        epilog="The study is run first, unless its results are current.",
    )
    pack.add_argument("study", help=STUDY_HELP)
    pack.add_argument("file", type=Path, metavar="FILE.zip")
    pack.add_argument(
        "--results", type=Path, default="results", metavar="DIR", help="default: ./results"
    )
    pack.add_argument(
        "--not-blind", action="store_true", help="pack files that hold your name or your paths"
    )
    verify = commands.add_parser(
        "verify",
        help="run an archive's study afresh, and compare its tables",
        epilog="This runs the archive's code. The exit status is 0 only if no table differs.",
    )
    verify.add_argument("file", type=Path, metavar="FILE.zip")
    verify.add_argument(
        "--downloads",
        type=Path,
        default=RAW_DATA,
        metavar="DIR",
        help=f"where to look for copies of what it would download; default: {RAW_DATA}",
    )
    for command in (pack, verify):
        command.add_argument("-c", "--cores", default="all", metavar="N", help="default: all")
    campaign = commands.add_parser("campaign", help="run a policy on real duels, in JSON")
    campaign_command.add_arguments(campaign)
    return parser


def _init(file: Path) -> None:
    if file.is_dir():
        file /= "study.yaml"
    if file.exists():
        raise InputError(f"{file} exists already. Choose another name: duelbudget init FILE")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes((PACKAGE / "starter.yaml").read_bytes())
    print(f"Wrote {file}. Edit it, then use `duelbudget check` and `duelbudget run` on it.")
