"""The models that the simulator starts from: a title, the text, the two ends, and what is given."""

PRESETS = [
    (
        "Chain",
        "rain <- Bernoulli(0.3)\nwet <- Bernoulli(0.9 if rain else 0.1)\n"
        "skid <- Bernoulli(0.5 if wet else 0.1)",
        *("rain", "skid", ["wet"]),
    ),
    (
        "Fork",
        "heat <- Normal(0, 1)\ncones <- 0.8*heat + Normal(0, 1)\nsunburn <- 0.7*heat + Normal(0, "
        "1)",
        *("cones", "sunburn", ["heat"]),
    ),
    (
        "Collider",
        "talent <- Normal(0, 1)\nlooks <- Normal(0, 1)\n"
        "fame <- 1*talent + 1*looks + Normal(0, 0.5)",
        *("talent", "looks", ["fame"]),
    ),
    (
        "Confounded treatment",
        "old <- Bernoulli(0.4)\ntreated <- Bernoulli(0.8 if old else 0.2)\n"
        "dies <- Bernoulli(0.2 + 0.5*old - 0.1*treated)",
        *("treated", "dies", ["old"]),
    ),
    (
        "Berkson's bias",
        "flu <- Bernoulli(0.1)\ninjury <- Bernoulli(0.05)\nadmitted <- Bernoulli(\n"
        "  0.8 if flu and injury else\n  0.3 if flu else\n  0.5 if injury else 0.01)",
        *("flu", "injury", ["admitted"]),
    ),
    (
        "Cancelling paths",
        "pill <- Normal(0, 1)\ncoffee <- 1*pill + Normal(0, 1)\n"
        "pressure <- 0.8*coffee - 0.2*pill + Normal(0, 1)",
        *("pill", "pressure", []),
    ),
]
