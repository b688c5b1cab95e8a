"""The `intake` command with acknowledgements and commits left to Faust."""

from faust import App

from intake.cli import main
from intake.service.faust_consumer import CarefulConsumer

create_topic = App.topic


def create_acknowledged_topic(app, *names, **options):
    return create_topic(app, *names, **options | {"acks": True})


if __name__ == "__main__":
    del CarefulConsumer.commit
    App.topic = create_acknowledged_topic
    main()
