# %% [markdown]
r"""
# 1. A sample chapter

It doubles $\lambda$, and links to [itself](01_sample.ipynb).
"""

# %%
import ipywidgets

value = 21
2 * value

# %% tags=["widget", "nbval-ignore-output"]
_ = ipywidgets.interact(lambda k: print(k * value), k=(1, 3))
# %% [markdown]
r"""
## Exercises

### Exercise 1.1 (pencil)

<details><summary>Hint</summary>

Count.

</details>
"""

# %% [markdown] tags=["solution"]
r"""
<details><summary>Solution</summary>

The secret is $2\lambda$.

</details>
"""

# %% [markdown]
r"""
### Exercise 1.2 (code)

<details><summary>Hint</summary>

Add.

</details>
"""


# %% tags=["exercise"]
def double(x):
    raise NotImplementedError


# %% tags=["solution", "hide-input"] jupyter={"outputs_hidden": true, "source_hidden": true}
# Solution 1.2
def double(x):
    return x + x


print("secret", double(value))

# %% [markdown]
r"""
### Exercise 1.3 (investigation)

<details><summary>Hint</summary>

Look.

</details>
"""

# %%
value + 1

# %% tags=["solution", "hide-input"] jupyter={"outputs_hidden": true, "source_hidden": true}
# Solution 1.3
print("secret", double(value + 1))
